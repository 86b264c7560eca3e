/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * All that differs between versions of Linux is in this folder:
 *  - features.mk asks the source what it has, and defines a BATON_HAS_ macro for each answer.
 *  - This file turns the answers into names that the rest of the runtime uses with any version.
 *    sched_ext.h and bpf.h do the same for that executor and its scheduler.
 *  - signatures.h lists the known types of the functions whose parameters vary.
 *  - names.h has the functions and threads that only some versions have.
 *  - locks.c and boot.c have the wrappers that only some versions need.
 *
 * A function that some versions merely lack needs nothing here: see BATON_WRAP_IF_PRESENT.
 */
#ifndef BATON_COMPAT_H
#define BATON_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

/* How KASAN's checks and reports take an address. */
#ifdef BATON_HAS_KASAN_POINTERS
typedef const void *baton_kasan_address;
#else
typedef unsigned long baton_kasan_address;
#endif

/* Whether a free makes two calls to KASAN: one that checks it, and one that poisons the object. */
#ifdef BATON_HAS_SLAB_PRE_FREE
#define BATON_FREES_IN_TWO_STEPS 1
#else
#define BATON_FREES_IN_TWO_STEPS 0
#endif

#ifdef BATON_HAS_UNPOISON_RESULT
typedef bool baton_unpoison_result;
#else
typedef void baton_unpoison_result;
#endif

/* Whether KASAN has calls of its own for what a pool or a subsystem's cache keeps for reuse. */
#ifdef BATON_HAS_MEMPOOL_POISONING
#define BATON_POISONS_POOLS 1
#else
#define BATON_POISONS_POOLS 0
#endif

/* These two decide which function all allocations of pages go through. */
#ifdef BATON_HAS_FROZEN_PAGES
#define BATON_ALLOCATES_FROZEN_PAGES 1
#else
#define BATON_ALLOCATES_FROZEN_PAGES 0
#endif

#ifdef BATON_HAS_ALLOCATION_PROFILING
#define BATON_PROFILES_ALLOCATIONS 1
#else
#define BATON_PROFILES_ALLOCATIONS 0
#endif

/* Whether kmem_cache_destroy() waits for the objects that were given to kfree_rcu(). */
#ifdef BATON_HAS_CACHE_BARRIER
#define BATON_CACHES_AWAIT_KFREE_RCU 1
#else
#define BATON_CACHES_AWAIT_KFREE_RCU 0
#endif

/* How often readers have entered and left an SRCU domain on one CPU, given its srcu_data. */
#define BATON_SUM_OF(one, other) \
	(READ_ONCE(*(unsigned long *)&(one)) + READ_ONCE(*(unsigned long *)&(other)))

#ifdef BATON_HAS_SRCU_COUNTER_PAIRS
#define baton_srcu_locks(data) \
	BATON_SUM_OF((data)->srcu_ctrs[0].srcu_locks, (data)->srcu_ctrs[1].srcu_locks)
#define baton_srcu_unlocks(data) \
	BATON_SUM_OF((data)->srcu_ctrs[0].srcu_unlocks, (data)->srcu_ctrs[1].srcu_unlocks)
#else
#define baton_srcu_locks(data) BATON_SUM_OF((data)->srcu_lock_count[0], (data)->srcu_lock_count[1])
#define baton_srcu_unlocks(data) \
	BATON_SUM_OF((data)->srcu_unlock_count[0], (data)->srcu_unlock_count[1])
#endif

/* Kernels that can disable work also have queues that run theirs in a softirq. */
#ifdef WORK_OFFQ_DISABLE_MASK
#define BATON_WQ_BH WQ_BH
#define baton_is_work_disabled(work) (*work_data_bits(work) & WORK_OFFQ_DISABLE_MASK)
#define baton_is_system_bh_queue(queue) ((queue) == system_bh_wq || (queue) == system_bh_highpri_wq)
#else
#define BATON_WQ_BH 0
#define baton_is_work_disabled(work) false
#define baton_is_system_bh_queue(queue) false
#endif

/* The kinds of instruction that access a device's register. */
#ifdef BATON_HAS_INSN_MMIO_NAMES
#define BATON_MMIO(kind) INSN_MMIO_##kind
#else
#define BATON_MMIO(kind) MMIO_##kind
#endif

#ifdef BATON_HAS_GROUP_DEAD
#define BATON_EXIT_PROBE_PARAMETERS(task) struct task_struct *task, bool group_dead
#else
#define BATON_EXIT_PROBE_PARAMETERS(task) struct task_struct *task
#endif

#if defined(CONFIG_PREEMPT_RT) && defined(BATON_HAS_ATOMIC_CONSOLE)
#define BATON_NEEDS_ATOMIC_CONSOLE 1
#else
#define BATON_NEEDS_ATOMIC_CONSOLE 0
#endif

/* Wakes those who wait in tasklet_kill() for the tasklet to be no longer scheduled. */
#ifdef BATON_HAS_TASKLET_BIT_WAITS
#define baton_wake_tasklet_waiters(tasklet) wake_up_bit(&(tasklet)->state, TASKLET_STATE_SCHED)
#else
#define baton_wake_tasklet_waiters(tasklet) wake_up_var(&(tasklet)->state)
#endif

#ifdef BATON_HAS_HRTIMER_BASES_HEADER
#include <linux/hrtimer_bases.h>
#endif

#ifdef BATON_HAS_HRTIMER_SETUP
#define baton_set_up_hrtimer hrtimer_setup
#else
static inline void baton_set_up_hrtimer(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *),
					clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifdef BATON_HAS_SLEEPER_SETUP
#define baton_set_up_sleeper hrtimer_setup_sleeper_on_stack
#else
#define baton_set_up_sleeper hrtimer_init_sleeper_on_stack
#endif

/* Changes only what hrtimer_is_queued() says. */
static inline void baton_mark_hrtimer(struct hrtimer *timer, bool is_queued)
{
#ifdef BATON_HAS_HRTIMER_IS_QUEUED
	WRITE_ONCE(timer->is_queued, is_queued);
#else
	WRITE_ONCE(timer->state, is_queued ? HRTIMER_STATE_ENQUEUED : HRTIMER_STATE_INACTIVE);
#endif
}

/*
 * Some versions take a user's timer out again as soon as it has started, if it is the CPU's next
 * and has expired. That has a tracepoint of its own.
 */
#ifdef BATON_HAS_DECLINED_HRTIMERS
#define baton_register_decline_probe(probe) register_trace_hrtimer_start_expired(probe, NULL)

/* Called from the hrtimer_start tracepoint. Delays the timer so that it is not the CPU's next. */
static inline void baton_prevent_decline(struct hrtimer *timer)
{
	const struct hrtimer_clock_base *base = timer->base;
	const ktime_t next = ktime_add_safe(base->cpu_base->expires_next, base->offset);
	const ktime_t earliest = min(next, hrtimer_cb_get_time(timer) + (ktime_t)TICK_NSEC);

	if (hrtimer_get_softexpires(timer) < earliest)
		hrtimer_set_expires(timer, earliest);
}
#else
#define baton_register_decline_probe(probe) 0

static inline void baton_prevent_decline(struct hrtimer *timer)
{
}
#endif

#endif
