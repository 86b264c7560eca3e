// SPDX-License-Identifier: MIT OR GPL-2.0
/* Spinlocks and rwlocks, which PREEMPT_RT turns into locks that sleep, all but the raw ones. */
#include "../internals/run_queues.h"
#include "locks.h"

#if !defined(CONFIG_UNINLINE_SPIN_UNLOCK) || defined(CONFIG_INLINE_SPIN_UNLOCK_IRQ)
#error "Baton cannot see unlocks that are inlined. Set CONFIG_PREEMPT=y or CONFIG_PREEMPT_DYNAMIC=y."
#endif

/* The variants that also mask interrupts or softirqs. */
#define WRAP_MASKING_VARIANTS(prefix, type, flags)                                                 \
	WRAP_LOCK(prefix##_lock_bh, type, flags)                                                   \
	WRAP_LOCK(prefix##_lock_irq, type, flags)                                                  \
	WRAP_LOCK_RETURNING(unsigned long, prefix##_lock_irqsave, flags, true, (lock), type *lock) \
                                                                                                   \
	BATON_WRAP(void, prefix##_unlock_irqrestore, type *lock, unsigned long saved)              \
	{                                                                                          \
		struct baton_thread *thread = before_unlock(lock, flags, _RET_IP_);                \
                                                                                                   \
		__real_##prefix##_unlock_irqrestore(lock, saved);                                  \
		after_unlock(thread);                                                              \
	}                                                                                          \
                                                                                                   \
	/* The softirqs that run at its end are no part of the lock, but its release is. */        \
	BATON_WRAP(void, prefix##_unlock_bh, type *lock)                                           \
	{                                                                                          \
		struct baton_thread *thread = before_unlock(lock, flags, _RET_IP_);                \
                                                                                                   \
		if (thread)                                                                        \
			local_bh_disable();                                                        \
		__real_##prefix##_unlock_bh(lock);                                                 \
		after_unlock(thread);                                                              \
		if (thread)                                                                        \
			local_bh_enable();                                                         \
	}

static bool is_run_queue_lock(const void *lock)
{
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (lock == &cpu_rq(cpu)->__lock)
			return true;
	}
	return false;
}

/*
 * The scheduler takes and drops its run-queue locks through the next four. It holds one across a
 * context switch, so the sched_switch probe counts that one for the thread that comes in.
 */
static __always_inline struct baton_thread *before_plain_lock(raw_spinlock_t *lock,
							      unsigned long pc)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread && is_run_queue_lock(lock))
		thread->run_queue_locks++;
	return before_lock(lock, SPINS, pc);
}

BATON_WRAP(void, _raw_spin_lock, raw_spinlock_t *lock)
{
	struct baton_thread *thread = before_plain_lock(lock, _RET_IP_);

	__real__raw_spin_lock(lock);
	after_lock(thread, lock, SPINS, _RET_IP_, true);
}

#ifdef CONFIG_DEBUG_LOCK_ALLOC
BATON_WRAP(void, _raw_spin_lock_nested, raw_spinlock_t *lock, int subclass)
{
	struct baton_thread *thread = before_plain_lock(lock, _RET_IP_);

	__real__raw_spin_lock_nested(lock, subclass);
	after_lock(thread, lock, SPINS, _RET_IP_, true);
}
#endif

BATON_WRAP(int, _raw_spin_trylock, raw_spinlock_t *lock)
{
	struct baton_thread *locker = this_cpu_read(baton_running);
	const bool run_queue = locker && is_run_queue_lock(lock);
	struct baton_thread *thread;
	int acquired;

	if (run_queue)
		locker->run_queue_locks++;

	thread = before_lock(lock, SPINS | TRY, _RET_IP_);
	acquired = __real__raw_spin_trylock(lock);
	after_lock(thread, lock, SPINS | TRY, _RET_IP_, acquired);

	if (run_queue && !acquired)
		locker->run_queue_locks--;
	return acquired;
}

BATON_WRAP(void, _raw_spin_unlock, raw_spinlock_t *lock)
{
	struct baton_thread *thread = before_unlock(lock, SPINS, _RET_IP_);

	__real__raw_spin_unlock(lock);
	after_unlock(thread);

	thread = this_cpu_read(baton_running);
	if (thread && thread->run_queue_locks && is_run_queue_lock(lock))
		thread->run_queue_locks--;
}

WRAP_TRYLOCK(_raw_spin_trylock_bh, raw_spinlock_t, SPINS)
WRAP_UNLOCK(_raw_spin_unlock_irq, raw_spinlock_t, SPINS)
WRAP_MASKING_VARIANTS(_raw_spin, raw_spinlock_t, SPINS)

#ifdef CONFIG_DEBUG_LOCK_ALLOC
WRAP_NESTED(_raw_spin_lock_nest_lock, raw_spinlock_t, SPINS, struct lockdep_map *)
WRAP_LOCK_RETURNING(unsigned long, _raw_spin_lock_irqsave_nested, SPINS, true, (lock, subclass),
		    raw_spinlock_t *lock, int subclass)
#endif

#ifndef CONFIG_PREEMPT_RT

#define WRAP_RWLOCK_SIDE(prefix, flags)                   \
	WRAP_LOCK(prefix##_lock, rwlock_t, flags)         \
	WRAP_TRYLOCK(prefix##_trylock, rwlock_t, flags)   \
	WRAP_UNLOCK(prefix##_unlock, rwlock_t, flags)     \
	WRAP_UNLOCK(prefix##_unlock_irq, rwlock_t, flags) \
	WRAP_MASKING_VARIANTS(prefix, rwlock_t, flags)

WRAP_RWLOCK_SIDE(_raw_read, SPINS | SHARED)
WRAP_RWLOCK_SIDE(_raw_write, SPINS)
WRAP_NESTED(_raw_write_lock_nested, rwlock_t, SPINS, int)

#else

WRAP_LOCK(rt_spin_lock, spinlock_t, 0)
WRAP_TRYLOCK(rt_spin_trylock, spinlock_t, 0)
WRAP_TRYLOCK(rt_spin_trylock_bh, spinlock_t, 0)
WRAP_UNLOCK(rt_spin_unlock, spinlock_t, 0)

WRAP_LOCK(rt_read_lock, rwlock_t, SHARED)
WRAP_TRYLOCK(rt_read_trylock, rwlock_t, SHARED)
WRAP_UNLOCK(rt_read_unlock, rwlock_t, SHARED)
WRAP_LOCK(rt_write_lock, rwlock_t, 0)
WRAP_TRYLOCK(rt_write_trylock, rwlock_t, 0)
WRAP_UNLOCK(rt_write_unlock, rwlock_t, 0)

#ifdef CONFIG_DEBUG_LOCK_ALLOC
WRAP_NESTED(rt_spin_lock_nested, spinlock_t, 0, int)
WRAP_NESTED(rt_spin_lock_nest_lock, spinlock_t, 0, struct lockdep_map *)
WRAP_NESTED(rt_write_lock_nested, rwlock_t, 0, int)
#endif

#endif
