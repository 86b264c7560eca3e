# SPDX-License-Identifier: MIT OR GPL-2.0
# What this kernel has, asked of its source. Its version would mislead: trees have backports.

# $(call baton-feature,NAME,FILES,PATTERN) defines BATON_HAS_NAME if a line of the files matches.
baton-feature = $(shell grep -qsE '$(strip $(3))' $(addprefix $(srctree)/,$(2)) && \
	echo -DBATON_HAS_$(1))

# KASAN's calls.
ccflags-y += $(call baton-feature,KASAN_POINTERS,mm/kasan/kasan.h,kasan_check_range.const void)
ccflags-y += $(call baton-feature,SLAB_PRE_FREE,include/linux/kasan.h,__kasan_slab_pre_free)
ccflags-y += $(call baton-feature,NO_QUARANTINE,include/linux/kasan.h,bool no_quarantine)
ccflags-y += $(call baton-feature,UNPOISON_RESULT,include/linux/kasan.h,bool __kasan_unpoison_pages)
ccflags-y += $(call baton-feature,AUX_STACK_NOALLOC,include/linux/kasan.h,aux_stack_noalloc)

# The mutex calls that lockdep brings.
ccflags-y += $(call baton-feature,MUTEX_TRYLOCK_NEST_LOCK,include/linux/mutex.h, \
	int _mutex_trylock_nest_lock)
ccflags-y += $(call baton-feature,MUTEX_KILLABLE_NEST_LOCK,include/linux/mutex.h, \
	[ *]_mutex_lock_killable)

# sched_ext.
baton-sched-ext := kernel/sched/ext.c kernel/sched/ext/ext.c
ccflags-y += $(call baton-feature,DSQ_INSERT,$(baton-sched-ext),__bpf_kfunc.*scx_bpf_dsq_insert)
ccflags-y += $(call baton-feature,ENQ_MIGRATION_DISABLED,$(baton-sched-ext), \
	OPS_ENQ_MIGRATION_DISABLED)
ccflags-y += $(call baton-feature,RQ_BYPASSING,kernel/sched/sched.h,SCX_RQ_BYPASSING)

ccflags-y += $(call baton-feature,GROUP_DEAD,include/trace/events/sched.h,bool group_dead)
ccflags-y += $(call baton-feature,MULTIGRAIN_TIMES,include/linux/timekeeping.h,real_ts64_mg)
ccflags-y += $(call baton-feature,REPORT_BUG_ENTRY,include/linux/bug.h,report_bug_entry)
ccflags-y += $(call baton-feature,ATOMIC_CONSOLE,include/linux/console.h,nbcon_cpu_emergency_enter)
ccflags-y += $(call baton-feature,HRTIMER_IS_QUEUED,include/linux/hrtimer_types.h,bool.*is_queued;)
