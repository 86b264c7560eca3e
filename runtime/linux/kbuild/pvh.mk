# SPDX-License-Identifier: MIT OR GPL-2.0
# Included from the end of arch/x86/platform/pvh/Makefile.

# The VM enters here, before KASAN has its shadow memory. Kernels that do not allow for that
# instrument this code, and the memcmp() that it calls.
ifneq ($(KASAN_SANITIZE),n)
KASAN_SANITIZE := n
KCOV_INSTRUMENT := n
CFLAGS_enlighten.o += -Dmemcmp=baton_early_memcmp
endif
