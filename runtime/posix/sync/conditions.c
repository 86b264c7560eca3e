// SPDX-License-Identifier: MIT OR GPL-2.0
#include "conditions.h"
#include "../hooks/access.h"
#include "../hooks/addresses.h"
#include "../hooks/heap.h"
#include "../signals/handlers.h"
#include "../time/clock.h"
#include "libc_objects.h"
#include "locks.h"
#include "waits.h"

#include <semaphore.h>

int baton_wait_on_condition(struct thread *self, pthread_cond_t *condition, pthread_mutex_t *mutex,
			    uint64_t deadline)
{
	const struct wait wait = {
		.kind = BATON_FOR_CONDITION,
		.object = condition,
		.deadline = deadline,
		.cancellable = true,
	};
	bool woken;
	bool has_signal;
	int error;

	baton_sync_point(self, BATON_WAIT, 0, condition, sizeof(pthread_cond_t));
	baton_check_use(self, condition);
	baton_test_cancel(self);

	/* It becomes a waiter before it unlocks, so that no signal can fall between the two. */
	baton_begin_wait(self, wait);
	error = baton_unlock_mutex(self, mutex);
	if (error) {
		self->wait.kind = BATON_NOT_WAITING;
		return error;
	}

	woken = baton_end_wait(self);
	has_signal = woken && !self->wait.ended_by_cancel;
	error = baton_lock_mutex(self, mutex, NEVER);

	/* A waiter that is cancelled must not consume a signal. */
	if (!has_signal)
		baton_test_cancel(self);
	if (error)
		return error;
	return woken ? 0 : ETIMEDOUT;
}

void baton_signal_condition(struct thread *self, pthread_cond_t *condition, bool all)
{
	const struct wait like = {.kind = BATON_FOR_CONDITION, .object = condition};
	struct thread *waiter;

	baton_sync_point(self, BATON_NOTIFY, 0, condition, sizeof(pthread_cond_t));
	baton_check_use(self, condition);

	waiter = all ? NULL : baton_next_waiter(self, &like, true);
	if (waiter)
		baton_wake(self, waiter, BATON_BY_CONTEXT);
	if (all)
		baton_wake_all(self, like.kind, condition);

	/* A child process may be waiting on the real condition variable. */
	if (baton_mailbox->status.outside & BATON_OUTSIDE_CHILD)
		REAL(pthread_cond_broadcast)(condition);
}

INTERPOSE int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
	CONTROLLED(self);

	if (!self)
		return REAL(pthread_cond_wait)(condition, mutex);
	return baton_wait_on_condition(self, condition, mutex, NEVER);
}

INTERPOSE int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				     const struct timespec *time)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time))
		return REAL(pthread_cond_timedwait)(condition, mutex, time);
	return baton_wait_on_condition(self, condition, mutex,
				       baton_deadline_at(baton_clock_of(condition), time));
}

INTERPOSE int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				     clockid_t clock, const struct timespec *time)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time))
		return REAL(pthread_cond_clockwait)(condition, mutex, clock, time);
	return baton_wait_on_condition(self, condition, mutex, baton_deadline_at(clock, time));
}

INTERPOSE int pthread_cond_signal(pthread_cond_t *condition)
{
	CONTROLLED(self);

	if (!self)
		return REAL(pthread_cond_signal)(condition);

	baton_signal_condition(self, condition, false);
	return 0;
}

INTERPOSE int pthread_cond_broadcast(pthread_cond_t *condition)
{
	CONTROLLED(self);

	if (!self)
		return REAL(pthread_cond_broadcast)(condition);

	baton_signal_condition(self, condition, true);
	return 0;
}

static int wait_on_semaphore(struct thread *self, sem_t *semaphore, uint64_t deadline)
{
	const struct wait wait = {
		.kind = BATON_FOR_SEMAPHORE,
		.object = semaphore,
		.deadline = deadline,
		.cancellable = true,
	};
	const int saved = errno;

	baton_sync_point(self, BATON_WAIT, 0, semaphore, sizeof(*semaphore));
	for (;;) {
		baton_check_use(self, semaphore);
		if (deadline != AT_ONCE)
			baton_test_cancel(self);
		if (!REAL(sem_trywait)(semaphore))
			break;
		if (errno != EAGAIN || deadline == AT_ONCE)
			return -1;

		if (!baton_sleep(self, wait)) {
			errno = ETIMEDOUT;
			return -1;
		}
		if (baton_was_interrupted(self, deadline == NEVER)) {
			errno = EINTR;
			return -1;
		}
	}

	baton_order(self, BATON_ACQUIRES, semaphore);
	errno = saved;
	return 0;
}

INTERPOSE int sem_wait(sem_t *semaphore)
{
	CONTROLLED(self);

	return self ? wait_on_semaphore(self, semaphore, NEVER) : REAL(sem_wait)(semaphore);
}

INTERPOSE int sem_trywait(sem_t *semaphore)
{
	CONTROLLED(self);

	return self ? wait_on_semaphore(self, semaphore, AT_ONCE) : REAL(sem_trywait)(semaphore);
}

INTERPOSE int sem_timedwait(sem_t *semaphore, const struct timespec *time)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time))
		return REAL(sem_timedwait)(semaphore, time);
	return wait_on_semaphore(self, semaphore, baton_deadline_at(CLOCK_REALTIME, time));
}

INTERPOSE int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time))
		return REAL(sem_clockwait)(semaphore, clock, time);
	return wait_on_semaphore(self, semaphore, baton_deadline_at(clock, time));
}

INTERPOSE int sem_post(sem_t *semaphore)
{
	CONTROLLED(self);

	if (self) {
		baton_sync_point(self, BATON_NOTIFY, 0, semaphore, sizeof(*semaphore));
		baton_check_use(self, semaphore);
		baton_order(self, BATON_RELEASES, semaphore);
		baton_wake_all(self, BATON_FOR_SEMAPHORE, semaphore);
	}
	return REAL(sem_post)(semaphore);
}

INTERPOSE int sem_getvalue(sem_t *semaphore, int *value)
{
	CONTROLLED(self);

	if (self)
		baton_sync_point(self, BATON_WAIT, BATON_TRY, semaphore, sizeof(*semaphore));
	return REAL(sem_getvalue)(semaphore, value);
}

/* The last to arrive is the serial thread, as in glibc. */
INTERPOSE int pthread_barrier_wait(pthread_barrier_t *barrier)
{
	CONTROLLED(self);
	const struct wait wait = {.kind = BATON_FOR_BARRIER, .object = barrier, .deadline = NEVER};
	uint32_t arrived = 1;
	bool is_last;

	if (!self)
		return REAL(pthread_barrier_wait)(barrier);

	baton_sync_point(self, BATON_WAIT, 0, barrier, sizeof(*barrier));
	baton_check_use(self, barrier);
	baton_order(self, BATON_RELEASES, barrier);

	for_each_thread(thread) {
		arrived += thread->wait.kind == wait.kind &&
			   (uintptr_t)thread->wait.object == baton_trace_address(barrier) &&
			   !thread->wait.notified;
	}

	is_last = arrived >= baton_count_of(barrier);
	if (is_last)
		baton_wake_all(self, wait.kind, barrier);
	else
		baton_sleep(self, wait);

	baton_order(self, BATON_ACQUIRES, barrier);
	return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}
