#!/bin/sh
# The guest's set-up for jbd2-cancel-revoke.c.
set -e

# Only the test writes blocks back. With 0, each newly dirty device would wake the flusher at once.
echo 360000 >/proc/sys/vm/dirty_writeback_centisecs

# Four blocks to a page, and one group whose free blocks are all in a row. Every feature is named,
# since the defaults of later versions of mkfs, such as an orphan file, move the free blocks.
features=none,sparse_super,large_file,filetype,dir_index,ext_attr
features=$features,has_journal,extent,huge_file,metadata_csum,64bit,dir_nlink,extra_isize
mkfs.ext4 -q -F -b 1024 -O $features -E lazy_itable_init=0,lazy_journal_init=0 /dev/vda 8192
mkdir -p /mnt
mount -t ext4 -o no_prefetch_block_bitmaps /dev/vda /mnt

# These get consecutive blocks, so removing the middle one leaves a hole that fits it exactly.
mkdir /mnt/before /mnt/raced /mnt/after
sync

truncate -s 4096 /dev/shm/spare
losetup /dev/loop0 /dev/shm/spare
