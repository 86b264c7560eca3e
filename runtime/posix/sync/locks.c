// SPDX-License-Identifier: MIT OR GPL-2.0
#include "locks.h"
#include "../hooks/access.h"
#include "../hooks/addresses.h"
#include "../hooks/heap.h"
#include "../hooks/hooks.h"
#include "../hooks/stacks.h"
#include "../process/threads.h"
#include "../time/clock.h"
#include "fairness.h"
#include "libc_objects.h"
#include "waits.h"

int baton_acquire_lock(struct thread *self, struct wait wait, size_t size, unsigned int flags,
		       int (*attempt)(void *lock))
{
	void *lock = (void *)wait.object;
	int error;

	if (wait.deadline == AT_ONCE)
		flags |= BATON_TRY;

	baton_flush_calls(self);
	baton_check_fairness(self, true);
	baton_before_lock(&self->context, flags, self->pc, baton_trace_address(lock), size);

	for (;;) {
		baton_check_use(self, lock);
		error = attempt(lock);
		if (error != EBUSY || wait.deadline == AT_ONCE)
			break;

		if (!baton_sleep(self, wait)) {
			error = ETIMEDOUT;
			break;
		}
	}

	baton_after_lock(&self->context, flags, self->pc, baton_trace_address(lock),
			 !error || error == EOWNERDEAD);
	return error;
}

void baton_begin_release(struct thread *self, const void *lock, size_t size, unsigned int flags)
{
	baton_flush_calls(self);
	baton_check_fairness(self, true);
	baton_before_unlock(&self->context, flags, self->pc, baton_trace_address(lock), size);
	baton_check_use(self, lock);
}

void baton_end_release(struct thread *self, enum baton_wait_kind kind, const void *lock)
{
	baton_wake_all(self, kind, lock);
	baton_after_unlock(&self->context);
}

static const struct baton_lock *held_by(const struct thread *thread, const void *lock)
{
	for (uint32_t index = 0; index < thread->context.held_count; index++) {
		if (thread->context.held[index].address == baton_trace_address(lock))
			return &thread->context.held[index];
	}
	return NULL;
}

static int try_mutex(void *lock)
{
	int error = REAL(pthread_mutex_trylock)(lock);

	/* A robust mutex is free only once its dead owner is really gone. */
	if (error == EBUSY) {
		baton_await_thread_exit();
		error = REAL(pthread_mutex_trylock)(lock);
	}
	return error;
}

static bool is_held_by_another(const struct thread *self, const void *lock)
{
	for_each_thread(thread) {
		if (thread != self && held_by(thread, lock))
			return true;
	}
	return false;
}

int baton_lock_mutex(struct thread *self, pthread_mutex_t *mutex, uint64_t deadline)
{
	const struct wait wait = {.kind = BATON_FOR_MUTEX, .object = mutex, .deadline = deadline};

	/* No other thread can tell how often a recursive mutex is held, so that is no point. */
	if (held_by(self, mutex) && baton_is_recursive(mutex))
		return REAL(pthread_mutex_trylock)(mutex);
	if (deadline != AT_ONCE && held_by(self, mutex) && baton_checks_errors(mutex))
		return EDEADLK;
	return baton_acquire_lock(self, wait, sizeof(pthread_mutex_t), 0, try_mutex);
}

int baton_unlock_mutex(struct thread *self, pthread_mutex_t *mutex)
{
	const bool is_own = held_by(self, mutex);
	int error;

	/* A call that leaves the mutex with its owner is no release, and so no point. */
	baton_check_use(self, mutex);
	if (!is_own && (baton_checks_errors(mutex) || baton_is_recursive(mutex)) &&
	    is_held_by_another(self, mutex))
		return EPERM;
	if (is_own && baton_is_recursive(mutex) && baton_depth_of(mutex) > 1)
		return REAL(pthread_mutex_unlock)(mutex);

	baton_begin_release(self, mutex, sizeof(pthread_mutex_t), 0);
	error = REAL(pthread_mutex_unlock)(mutex);
	baton_end_release(self, BATON_FOR_MUTEX, mutex);
	return error;
}

/* An allocator's fork handlers may end in a tail call, which does not look like the allocator's. */
static bool controls_mutexes(const struct thread *self)
{
	return self && !self->is_forking;
}

INTERPOSE int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	CONTROLLED(self);

	return controls_mutexes(self) ? baton_lock_mutex(self, mutex, NEVER)
				      : REAL(pthread_mutex_lock)(mutex);
}

INTERPOSE int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
	CONTROLLED(self);

	return controls_mutexes(self) ? baton_lock_mutex(self, mutex, AT_ONCE)
				      : REAL(pthread_mutex_trylock)(mutex);
}

INTERPOSE int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time))
		return REAL(pthread_mutex_timedlock)(mutex, time);
	return baton_lock_mutex(self, mutex, baton_deadline_at(CLOCK_REALTIME, time));
}

INTERPOSE int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
				      const struct timespec *time)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time))
		return REAL(pthread_mutex_clocklock)(mutex, clock, time);
	return baton_lock_mutex(self, mutex, baton_deadline_at(clock, time));
}

INTERPOSE int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	CONTROLLED(self);

	return controls_mutexes(self) ? baton_unlock_mutex(self, mutex)
				      : REAL(pthread_mutex_unlock)(mutex);
}

/* Destroying a mutex makes later calls fail, so it is a write that races with them. */
INTERPOSE int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
	CONTROLLED(self);

	if (self)
		baton_access(self, mutex, sizeof(pthread_mutex_t), BATON_WRITE, BATON_BULK);
	return REAL(pthread_mutex_destroy)(mutex);
}

/* The static initialisers of rwlocks keep this field in its place. */
static bool prefers_writers(const pthread_rwlock_t *lock)
{
	return lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

/* A writer that only waits keeps readers out of such a lock, so the two attempts conflict. */
static void touch_writers(const pthread_rwlock_t *lock, unsigned int flags)
{
	if (prefers_writers(lock))
		baton_order(baton_this_thread, flags,
			    (const void *)(baton_trace_address(lock) | BATON_KERNEL_OBJECTS));
}

static bool has_waiting_writer(const pthread_rwlock_t *lock)
{
	for_each_thread(thread) {
		if (thread->wait.kind == BATON_FOR_RWLOCK &&
		    (uintptr_t)thread->wait.object == baton_trace_address(lock) &&
		    !(thread->context.wanted.flags & BATON_SHARED))
			return true;
	}
	return false;
}

static int try_reading(void *lock)
{
	touch_writers(lock, 0);
	if (prefers_writers(lock) && has_waiting_writer(lock))
		return EBUSY;
	return REAL(pthread_rwlock_tryrdlock)(lock);
}

static int try_writing(void *lock)
{
	touch_writers(lock, BATON_RELEASES);
	return REAL(pthread_rwlock_trywrlock)(lock);
}

static int lock_rwlock(struct thread *self, pthread_rwlock_t *lock, unsigned int flags,
		       uint64_t deadline)
{
	const struct wait wait = {.kind = BATON_FOR_RWLOCK, .object = lock, .deadline = deadline};
	const struct baton_lock *held = held_by(self, lock);
	int error;

	if (deadline != AT_ONCE && held && !(held->flags & BATON_SHARED))
		return EDEADLK;

	error = baton_acquire_lock(self, wait, sizeof(pthread_rwlock_t), flags,
				   flags & BATON_SHARED ? try_reading : try_writing);
	if (error == ETIMEDOUT && prefers_writers(lock))
		baton_wake_all(self, BATON_FOR_RWLOCK, lock);
	return error;
}

#define RWLOCK_CALLS(mode, flags)                                                               \
	INTERPOSE int pthread_rwlock_##mode##lock(pthread_rwlock_t *lock)                       \
	{                                                                                       \
		CONTROLLED(self);                                                               \
                                                                                                \
		if (!self)                                                                      \
			return REAL(pthread_rwlock_##mode##lock)(lock);                         \
		return lock_rwlock(self, lock, flags, NEVER);                                   \
	}                                                                                       \
                                                                                                \
	INTERPOSE int pthread_rwlock_try##mode##lock(pthread_rwlock_t *lock)                    \
	{                                                                                       \
		CONTROLLED(self);                                                               \
                                                                                                \
		if (!self)                                                                      \
			return REAL(pthread_rwlock_try##mode##lock)(lock);                      \
		return lock_rwlock(self, lock, flags, AT_ONCE);                                 \
	}                                                                                       \
                                                                                                \
	INTERPOSE int pthread_rwlock_timed##mode##lock(pthread_rwlock_t *lock,                  \
						       const struct timespec *time)             \
	{                                                                                       \
		CONTROLLED(self);                                                               \
                                                                                                \
		if (!self || !is_valid_time(time))                                              \
			return REAL(pthread_rwlock_timed##mode##lock)(lock, time);              \
		return lock_rwlock(self, lock, flags, baton_deadline_at(CLOCK_REALTIME, time)); \
	}                                                                                       \
                                                                                                \
	INTERPOSE int pthread_rwlock_clock##mode##lock(pthread_rwlock_t *lock, clockid_t clock, \
						       const struct timespec *time)             \
	{                                                                                       \
		CONTROLLED(self);                                                               \
                                                                                                \
		if (!self || !is_valid_time(time))                                              \
			return REAL(pthread_rwlock_clock##mode##lock)(lock, clock, time);       \
		return lock_rwlock(self, lock, flags, baton_deadline_at(clock, time));          \
	}

RWLOCK_CALLS(rd, BATON_SHARED)
RWLOCK_CALLS(wr, 0)

INTERPOSE int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	CONTROLLED(self);
	const struct baton_lock *held;
	int error;

	if (!self)
		return REAL(pthread_rwlock_unlock)(lock);

	held = held_by(self, lock);
	baton_begin_release(self, lock, sizeof(pthread_rwlock_t),
			    held ? held->flags & BATON_SHARED : 0);
	error = REAL(pthread_rwlock_unlock)(lock);
	baton_end_release(self, BATON_FOR_RWLOCK, lock);
	return error;
}

static int try_spinlock(void *lock)
{
	return REAL(pthread_spin_trylock)(lock);
}

static int lock_spinlock(struct thread *self, pthread_spinlock_t *lock, uint64_t deadline)
{
	const struct wait wait = {
		.kind = BATON_FOR_SPINLOCK,
		.object = (void *)lock,
		.deadline = deadline,
	};

	return baton_acquire_lock(self, wait, sizeof(*lock), 0, try_spinlock);
}

INTERPOSE int pthread_spin_lock(pthread_spinlock_t *lock)
{
	CONTROLLED(self);

	return self ? lock_spinlock(self, lock, NEVER) : REAL(pthread_spin_lock)(lock);
}

INTERPOSE int pthread_spin_trylock(pthread_spinlock_t *lock)
{
	CONTROLLED(self);

	return self ? lock_spinlock(self, lock, AT_ONCE) : REAL(pthread_spin_trylock)(lock);
}

INTERPOSE int pthread_spin_unlock(pthread_spinlock_t *lock)
{
	CONTROLLED(self);
	int error;

	if (!self)
		return REAL(pthread_spin_unlock)(lock);

	baton_begin_release(self, (void *)lock, sizeof(*lock), 0);
	error = REAL(pthread_spin_unlock)(lock);
	baton_end_release(self, BATON_FOR_SPINLOCK, (void *)lock);
	return error;
}
