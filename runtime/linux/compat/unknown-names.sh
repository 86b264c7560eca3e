#!/bin/sh
# SPDX-License-Identifier: MIT OR GPL-2.0
# usage: unknown-names.sh SOURCE LIST
# Prints each quoted name in the C file LIST that the kernel in SOURCE has neither as a callback nor
# at the start of a string. The source is asked, as a config may leave a function out of vmlinux.
set -eu

names=$(grep -v '^#include' "$2" | grep -oE '"[A-Za-z0-9_/]+"' | tr -d '"')
cd "$1"
for name in $names; do
    grep -RqsE --include='*.c' --exclude=ignored.c "(^|[ *])$name\((struct|void)|\"$name" \
        mm kernel block lib drivers/char fs/*.c arch/x86 || echo "$name"
done
