# SPDX-License-Identifier: MIT OR GPL-2.0
# Included from the end of kernel/locking/Makefile.

# These files are outside KCOV, so their frames are asked for here.
ccflags-y += $(BATON_FRAME_FLAGS)

# Lockdep is no part of the code under test, and would be most of every trace.
KASAN_SANITIZE_lockdep.o := n
CFLAGS_REMOVE_lockdep.o += $(filter -finstrument-%,$(BATON_FRAME_FLAGS))

baton-owner-flags := -include $(srctree)/kernel/baton/linux/owner.h
CFLAGS_rtmutex_api.o += $(baton-owner-flags)
CFLAGS_spinlock_rt.o += $(baton-owner-flags)
CFLAGS_ww_rt_mutex.o += $(baton-owner-flags)
CFLAGS_rwsem.o += $(baton-owner-flags)
