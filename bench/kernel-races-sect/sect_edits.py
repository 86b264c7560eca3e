"""The fixes that the kernel races-sect lacks, for take_out_fixes.py --edits.

They are the ten of SECT's benchmark (arXiv 2504.21394).
"""

from take_out_fixes import Edit

EDITS = {
    # Bluetooth: hci_ldisc: check HCI_UART_PROTO_READY flag in HCIUARTGETPROTO
    "9c33663af9ad": [
        Edit(
            "drivers/bluetooth/hci_ldisc.c",
            "hci_uart_tty_ioctl",
            r" &&\n\s*test_bit\(HCI_UART_PROTO_READY, &hu->flags\)",
            "",
        ),
    ],
    # ila: serialize calls to nf_register_net_hooks()
    "260466b576bc": [
        Edit("net/ipv6/ila/ila_xlat.c", "ila_add_mapping", r"mutex_(un)?lock(\(&ila_mutex\))",
             r"(void)\2"),
        Edit("net/ipv6/ila/ila_xlat.c", "ila_add_mapping", r"READ_ONCE\((.*registered)\)", r"\1"),
        Edit("net/ipv6/ila/ila_xlat.c", "ila_add_mapping", r"WRITE_ONCE\((.*), true\)",
             r"\1 = true"),
    ],
    # fs: drop peer group ids under namespace lock
    "cb2239c198ad": [
        Edit(
            "fs/namespace.c",
            "do_mount_setattr",
            r"(\t\tif \(err\)\n\t\t\tcleanup_group_ids.*\n)(\t\tnamespace_unlock\(\);\n)",
            r"\2\1",
        ),
        # Later kernels also refuse this mount before they make its group ids, which hides the race.
        Edit(
            "fs/namespace.c",
            "do_mount_setattr",
            r"(?s)\t\tif \(!is_mounted\(&mnt->mnt\) \|\|.*?\n\t\t}\n",
            "",
        ),
    ],
    # netrom: Fix use-after-free caused by accept on already connected socket
    "611792920925": [
        Edit("net/netrom/af_netrom.c", "nr_listen", r"sock->state != SS_UNCONNECTED", "false"),
    ],
    # net: tun: unlink NAPI from device on destruction
    "3b9bc84d3111": [
        Edit(
            "drivers/net/tun.c",
            "tun_detach_all",
            r"\t\ttun_napi_del\(tfile\);\n(.*\n\t\ttun_enable_queue)",
            r"\1",
        ),
    ],
    # Bluetooth: SCO: Fix UAF on sco_sock_timeout
    "1bf4470a3939": [
        Edit("net/bluetooth/sco.c", "sco_sock_hold", r"!bt_sock_linked\(.*, conn->sk\)",
             "!conn->sk"),
        # Later kernels also refuse the second of two connects, which hides the race.
        Edit("net/bluetooth/sco.c", "sco_chan_add", r" \|\| sco_pi\(sk\)->conn", ""),
        Edit("net/bluetooth/sco.c", "sco_connect", r"sk->sk_state != BT_OPEN && .*BOUND", "false"),
    ],
    # f2fs: fix to cover read extent cache access with lock
    "d7409b05a64f": [
        Edit(
            "fs/f2fs/inode.c",
            "do_read_inode",
            r"(?s)(\tif \(!sanity_check_extent_cache.*?\n\t}\n\n)(.*?age_extent_tree.*?\n\n)",
            r"\2\1",
        ),
        Edit(
            "fs/f2fs/extent_cache.c",
            "sanity_check_extent_cache",
            r"\tget_read_extent_info\(&ei, i_ext\);\n",
            r"\t(void)i_ext;\n\tif (!F2FS_I(inode)->extent_tree[EX_READ])\n\t\treturn true;\n"
            r"\tei = F2FS_I(inode)->extent_tree[EX_READ]->largest;\n",
        ),
    ],
    # jfs: Fix uaf in dbFreeBits
    "d6c1b3599b2f": [
        Edit("fs/jfs/jfs_discard.c", "jfs_ioc_trim", r"\t+(down|up)_read\(&sb->s_umount\);\n", ""),
    ],
    # btrfs: always do the basic checks for btrfs_qgroup_inherit structure
    "724d8042cef8": [
        Edit(
            "fs/btrfs/qgroup.c",
            "btrfs_qgroup_check_inherit",
            r"\n\{\n",
            r"\n{\n\tif (!btrfs_qgroup_enabled(fs_info))\n\t\treturn 0;\n",
        ),
    ],
    # vfs: fix race between evice_inodes() and find_inode()&iput()
    "88b1afbf0f6b": [
        Edit("fs/inode.c", "evict_inodes", r"atomic_read\(&inode->i_count\)\) \{", "false) {"),
    ],
}
