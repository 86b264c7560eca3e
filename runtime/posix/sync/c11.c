// SPDX-License-Identifier: MIT OR GPL-2.0
/* C11's threads, which glibc builds on pthreads without going through their symbols. */
#include "../process/start.h"
#include "../process/threads.h"
#include "../time/clock.h"
#include "../time/sleeps.h"
#include "conditions.h"
#include "fairness.h"
#include "locks.h"
#include "once.h"

#include <threads.h>

static int status_for(int error)
{
	switch (error) {
	case 0:
		return thrd_success;
	case EBUSY:
		return thrd_busy;
	case ETIMEDOUT:
		return thrd_timedout;
	case ENOMEM:
		return thrd_nomem;
	default:
		return thrd_error;
	}
}

/* On x86-64 an int comes back in the lower half of where a pointer would. */
INTERPOSE int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
	baton_take_control();

	CONTROLLED(self);
	if (!self)
		return REAL(thrd_create)(handle, routine, argument);

	return status_for(baton_create(self, handle, NULL,
				       (void *(*)(void *))(void (*)(void))routine, argument));
}

INTERPOSE int thrd_join(thrd_t handle, int *result)
{
	CONTROLLED(self);
	void *returned = NULL;
	int error;

	if (!self)
		return REAL(thrd_join)(handle, result);

	error = baton_join(self, handle, &returned, NEVER);
	if (result)
		*result = (int)(uintptr_t)returned;
	return status_for(error);
}

INTERPOSE int thrd_detach(thrd_t handle)
{
	CONTROLLED(self);

	return self ? status_for(baton_detach(handle)) : REAL(thrd_detach)(handle);
}

INTERPOSE int thrd_sleep(const struct timespec *span, struct timespec *left)
{
	CONTROLLED(self);
	long error;

	if (!self)
		return REAL(thrd_sleep)(span, left);

	error = baton_sleep_for(self, span, left);
	return !error ? 0 : error == -EINTR ? -1 : -2;
}

INTERPOSE void thrd_yield(void)
{
	CONTROLLED(self);

	if (self)
		baton_yield(self);
	else
		REAL(thrd_yield)();
}

static int lock_until(struct thread *self, mtx_t *mutex, uint64_t deadline)
{
	return status_for(baton_lock_mutex(self, (pthread_mutex_t *)mutex, deadline));
}

INTERPOSE int mtx_lock(mtx_t *mutex)
{
	CONTROLLED(self);

	return self ? lock_until(self, mutex, NEVER) : REAL(mtx_lock)(mutex);
}

INTERPOSE int mtx_trylock(mtx_t *mutex)
{
	CONTROLLED(self);

	return self ? lock_until(self, mutex, AT_ONCE) : REAL(mtx_trylock)(mutex);
}

INTERPOSE int mtx_timedlock(mtx_t *mutex, const struct timespec *time)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time))
		return REAL(mtx_timedlock)(mutex, time);
	return lock_until(self, mutex, baton_deadline_at(CLOCK_REALTIME, time));
}

INTERPOSE int mtx_unlock(mtx_t *mutex)
{
	CONTROLLED(self);

	if (!self)
		return REAL(mtx_unlock)(mutex);
	return status_for(baton_unlock_mutex(self, (pthread_mutex_t *)mutex));
}

static int wait_until(struct thread *self, cnd_t *condition, mtx_t *mutex, uint64_t deadline)
{
	return status_for(baton_wait_on_condition(self, (pthread_cond_t *)condition,
						  (pthread_mutex_t *)mutex, deadline));
}

INTERPOSE int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
	CONTROLLED(self);

	return self ? wait_until(self, condition, mutex, NEVER) : REAL(cnd_wait)(condition, mutex);
}

INTERPOSE int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *time)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time))
		return REAL(cnd_timedwait)(condition, mutex, time);
	return wait_until(self, condition, mutex, baton_deadline_at(CLOCK_REALTIME, time));
}

INTERPOSE int cnd_signal(cnd_t *condition)
{
	CONTROLLED(self);

	if (!self)
		return REAL(cnd_signal)(condition);

	baton_signal_condition(self, (pthread_cond_t *)condition, false);
	return thrd_success;
}

INTERPOSE int cnd_broadcast(cnd_t *condition)
{
	CONTROLLED(self);

	if (!self)
		return REAL(cnd_broadcast)(condition);

	baton_signal_condition(self, (pthread_cond_t *)condition, true);
	return thrd_success;
}

INTERPOSE void call_once(once_flag *flag, void (*routine)(void))
{
	CONTROLLED(self);

	if (self)
		baton_run_once(self, (int *)flag, routine);
	else
		REAL(call_once)(flag, routine);
}
