# SPDX-License-Identifier: MIT OR GPL-2.0
# What this kernel has, asked of its source. Its version would mislead: trees have backports.
# Only the files in this folder use the answers.

baton-matches = $(shell grep -qsE '$(strip $(2))' $(addprefix $(srctree)/,$(1)) && echo y)

# $(call baton-require,FILES,PATTERN) stops the build unless a line of the files matches.
baton-require = $(if $(call baton-matches,$(1),$(2)),, \
	$(error Baton expects a line like "$(strip $(2))" in $(strip $(1))))

# $(call baton-feature,NAME,FILES,SUBJECT,PATTERN) defines BATON_HAS_NAME if a line of the files
# matches PATTERN. Every version has a line that matches SUBJECT. Without one, the code in question
# has moved, and "no" would be a guess, so the build stops.
baton-feature = $(call baton-require,$(2),$(3)) \
	$(if $(call baton-matches,$(2),$(4)),-DBATON_HAS_$(1))

baton-features := $(call baton-feature,KASAN_POINTERS,mm/kasan/kasan.h, \
	bool kasan_check_range,kasan_check_range.const void)
baton-features += $(call baton-feature,SLAB_PRE_FREE,include/linux/kasan.h, \
	__kasan_slab_free,__kasan_slab_pre_free)
baton-features += $(call baton-feature,UNPOISON_RESULT,include/linux/kasan.h, \
	__kasan_unpoison_pages,bool __kasan_unpoison_pages)
baton-features += $(call baton-feature,MEMPOOL_POISONING,include/linux/kasan.h, \
	__kasan_(slab_free_mempool|mempool_poison_object),__kasan_mempool_poison_object)
baton-features += $(call baton-feature,FROZEN_PAGES,mm/page_alloc.c, \
	^struct page .__alloc_pages,^struct page .__alloc_frozen_pages_noprof)
baton-features += $(call baton-feature,ALLOCATION_PROFILING,mm/page_alloc.c, \
	^struct page .__alloc_pages,^struct page .__alloc_pages_noprof)
baton-features += $(call baton-feature,CACHE_BARRIER,mm/slab_common.c, \
	^void kmem_cache_destroy,kvfree_rcu_barrier)
baton-features += $(call baton-feature,SRCU_COUNTER_PAIRS,include/linux/srcutree.h, \
	srcu_(ctrs|lock_count).2.;,srcu_ctrs.2.;)

baton-features += $(call baton-feature,MUTEX_TRYLOCK_NEST_LOCK,include/linux/mutex.h, \
	mutex_trylock,int _mutex_trylock_nest_lock)
baton-features += $(call baton-feature,MUTEX_KILLABLE_NEST_LOCK,include/linux/mutex.h, \
	mutex_lock_killable,[ *]_mutex_lock_killable)
baton-features += $(call baton-feature,COUNTED_IRQ_LOCKS,include/linux/spinlock_api_smp.h, \
	_raw_spin_lock_irqsave,_raw_spin_lock_irq_disable)

baton-features += $(call baton-feature,INSN_MMIO_NAMES,arch/x86/include/asm/insn-eval.h, \
	MMIO_WRITE_IMM,INSN_MMIO_WRITE_IMM)
baton-features += $(call baton-feature,GROUP_DEAD,include/trace/events/sched.h, \
	sched_process_exit,bool group_dead)
baton-features += $(call baton-feature,ATOMIC_CONSOLE,include/linux/console.h, \
	void register_console,nbcon_cpu_emergency_enter)
baton-features += $(call baton-feature,HRTIMER_IS_QUEUED, \
	include/linux/hrtimer.h include/linux/hrtimer_types.h,^struct hrtimer .$$,bool.*is_queued;)
baton-features += $(call baton-feature,HRTIMER_BASES_HEADER, \
	include/linux/hrtimer.h include/linux/hrtimer_defs.h include/linux/hrtimer_bases.h, \
	^struct hrtimer_cpu_base .$$,define _LINUX_HRTIMER_BASES_H)
baton-features += $(call baton-feature,DECLINED_HRTIMERS,include/trace/events/timer.h, \
	hrtimer_cancel,hrtimer_start_expired)
baton-features += $(call baton-feature,HRTIMER_SETUP,include/linux/hrtimer.h, \
	void hrtimer_(init|setup).struct,void hrtimer_setup.struct)
baton-features += $(call baton-feature,SLEEPER_SETUP,include/linux/hrtimer.h, \
	hrtimer_(init|setup)_sleeper_on_stack,hrtimer_setup_sleeper_on_stack)
baton-features += $(call baton-feature,TASKLET_BIT_WAITS,kernel/softirq.c, \
	wait_(var_event|on_bit_lock).*TASKLET_STATE_SCHED,wait_on_bit_lock.*TASKLET_STATE_SCHED)
baton-features += $(call baton-feature,ISOLATED_FALLBACK,include/linux/mmu_context.h, \
	define task_cpu_possible_mask,define task_cpu_fallback_mask.*housekeeping_cpumask)

ifdef CONFIG_SCHED_CLASS_EXT
baton-sched-ext := $(addprefix kernel/sched/,sched.h ext.c ext_internal.h ext/ext.c ext/internal.h)

baton-features += $(call baton-feature,DSQ_INSERT,$(baton-sched-ext), \
	__bpf_kfunc.*scx_bpf_create_dsq,__bpf_kfunc.*scx_bpf_dsq_insert)
baton-features += $(call baton-feature,ENQ_MIGRATION_DISABLED,$(baton-sched-ext), \
	SCX_OPS_ENQ_LAST\s*= 1LLU << 1\>,SCX_OPS_ENQ_MIGRATION_DISABLED\s*= 1LLU << 4\>)
baton-features += $(call baton-feature,RQ_BYPASSING,$(baton-sched-ext), \
	_BYPASSING\s*=,SCX_RQ_BYPASSING\s*=)

# The BPF scheduler cannot include the kernel's headers, so it has copies of these numbers.
baton-features += $(call baton-require,$(baton-sched-ext),SCX_OPS_ENQ_EXITING\s*= 1LLU << 2\>)
baton-features += $(call baton-require,$(baton-sched-ext),SCX_ENQ_LAST\s*= 1LLU << 41\>)
baton-features += $(call baton-require,$(baton-sched-ext),SCX_EXIT_ERROR = 1024\>)
baton-features += $(call baton-require,include/linux/sched/ext.h, \
	SCX_DSQ_LOCAL\s*= SCX_DSQ_FLAG_BUILTIN . 2\>)
endif

ccflags-y += $(strip $(baton-features))
