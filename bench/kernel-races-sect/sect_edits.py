"""The fixes that the kernel races-sect lacks, for take_out_fixes.py --edits.

They are those of SECT's benchmark (arXiv 2504.21394) whose programs need neither a disk image nor a
Bluetooth controller.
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
}
