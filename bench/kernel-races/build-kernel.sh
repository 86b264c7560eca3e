#!/usr/bin/env bash
# usage: build-kernel.sh [BATON [SOURCE]]
# Builds the kernel "races": the default one, without the fixes that take_out_fixes.py lists.
# With SOURCE, a tree or a tarball, both kernels are built from that.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
baton=${1:-$here/../../build/baton}
source=(${2:+--source "$2"})
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
patch=$folder/fixes-taken-out.patch

"$here/take_out_fixes.py" "${source[@]}" >"$patch"

# The default kernel first, so that this one starts from its objects.
"$baton" kernel build "${source[@]}" >&2
"$baton" kernel build --name races "${source[@]}" --patch "$patch" \
    --config "$here/modules.config" >&2
