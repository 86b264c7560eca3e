# SPDX-License-Identifier: MIT OR GPL-2.0
# Included from the end of arch/x86/kernel/cpu/Makefile.

# Every hook reads a per-CPU variable, and for a moment that function leaves the CPU without any.
ifneq ($(shell grep -s load_percpu_segment $(srctree)/arch/x86/kernel/cpu/common.c),)
KASAN_SANITIZE_common.o := n
endif
