#!/usr/bin/env bash
# Starts the next QEMU on PATH with a host thread for each emulated CPU. The link beside this file
# gives it QEMU's name.
set -euo pipefail

if [[ $* != *thread=single* ]]; then
    echo "There is no thread=single to replace, so the test would prove nothing." >&2
    exit 1
fi
PATH=${PATH#*:} exec qemu-system-x86_64 "${@/thread=single/thread=multi}"
