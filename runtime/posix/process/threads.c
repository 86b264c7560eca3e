// SPDX-License-Identifier: MIT OR GPL-2.0
#include "threads.h"
#include "../hooks/access.h"
#include "../hooks/thinning.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "../time/clock.h"
#include "affinity.h"
#include "ending.h"
#include "start.h"

#include <unistd.h>

static void *run_thread(void *argument)
{
	struct thread *self = argument;

	__atomic_store_n(&self->tid, gettid(), __ATOMIC_RELEASE);
	baton_wait(&self->context);
	baton_await_thread_exit();
	baton_start_new_thread(self);

	baton_self = self;
	return self->routine(self->argument);
}

static uint64_t first_mask(const struct thread *creator, const pthread_attr_t *attributes)
{
	sigset_t given;

	if (attributes && !pthread_attr_getsigmask_np(attributes, &given))
		return *(const uint64_t *)&given;
	return creator->signals.blocked;
}

static int start_thread(struct thread *self, struct thread *thread,
			const pthread_attr_t *attributes, void *(*routine)(void *), void *argument)
{
	pthread_attr_t *changeable = (pthread_attr_t *)attributes;
	int state = PTHREAD_CREATE_JOINABLE;
	int error;

	if (!thread)
		baton_end_run(self, BATON_ENDED_BY_THREAD_LIMIT);

	if (attributes)
		pthread_attr_getdetachstate(attributes, &state);
	thread->detached = state == PTHREAD_CREATE_DETACHED;
	thread->routine = routine;
	thread->argument = argument;
	thread->tid = 0;
	thread->signals.blocked = first_mask(self, attributes);
	baton_inherit_affinity(thread, self, attributes);
	thread->segment = 0;
	thread->earlier_writer = 0;
	baton_begin_segment(thread, self);
	baton_begin_segment(self, NULL);

	if (changeable && thread->detached)
		pthread_attr_setdetachstate(changeable, PTHREAD_CREATE_JOINABLE);
	error = REAL(pthread_create)(&thread->handle, attributes, run_thread, thread);
	if (changeable && thread->detached)
		pthread_attr_setdetachstate(changeable, state);

	if (error)
		baton_cancel_spawn(self, thread);
	return error;
}

int baton_create(struct thread *self, pthread_t *handle, const pthread_attr_t *attributes,
		 void *(*routine)(void *), void *argument)
{
	struct thread *thread = baton_spawn_context(self, 0);
	const int error = start_thread(self, thread, attributes, routine, argument);

	if (!error)
		*handle = thread->handle;
	return error;
}

bool baton_create_for_timers(struct thread *self, void *(*routine)(void *))
{
	struct thread *thread = baton_spawn_context(self, BATON_FOR_TIMERS);
	pthread_attr_t attributes;
	sigset_t all;
	int error;

	if (!thread)
		return false;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setsigmask_np(&attributes, &all);
	error = start_thread(self, thread, &attributes, routine, thread);
	pthread_attr_destroy(&attributes);
	return !error;
}

struct thread *baton_thread_with_handle(pthread_t handle)
{
	for_each_thread(thread) {
		if (is_local(thread) && !thread->joined && pthread_equal(thread->handle, handle))
			return thread;
	}
	return NULL;
}

pid_t baton_tid_of(const struct thread *thread)
{
	while (!__atomic_load_n(&thread->tid, __ATOMIC_ACQUIRE))
		baton_syscall(SYS_sched_yield, 0, 0, 0, 0);
	return thread->tid;
}

struct thread *baton_thread_with_tid(pid_t tid)
{
	for_each_thread(thread) {
		if (!is_in_state(thread, BATON_FINISHED) && baton_tid_of(thread) == tid)
			return thread;
	}
	return NULL;
}

int baton_join(struct thread *self, pthread_t handle, void **result, uint64_t deadline)
{
	struct thread *thread = baton_thread_with_handle(handle);
	const struct wait wait = {
		.kind = BATON_FOR_THREAD,
		.object = thread,
		.deadline = deadline,
		.cancellable = true,
	};

	if (!thread)
		return ESRCH;
	if (thread == self)
		return EDEADLK;
	if (thread->detached)
		return EINVAL;

	baton_sync_point(self, BATON_WAIT, deadline == NEVER ? 0 : BATON_TRY, NULL, 0);
	while (!is_in_state(thread, BATON_FINISHED)) {
		if (deadline == AT_ONCE)
			return EBUSY;

		baton_test_cancel(self);
		if (!baton_sleep(self, wait))
			return ETIMEDOUT;
	}
	if (thread->joined)
		return EINVAL;

	baton_note_value(&self->context, BATON_JOINED, thread->context.id, 0);
	baton_begin_segment(self, thread);
	return baton_reap(thread, result);
}

int baton_detach(pthread_t handle)
{
	struct thread *thread = baton_thread_with_handle(handle);

	if (!thread)
		return ESRCH;
	if (thread->detached)
		return EINVAL;

	thread->detached = true;
	return 0;
}

INTERPOSE int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
			     void *(*routine)(void *), void *argument)
{
	/* A library's constructor may get here first, and no thread survives a fork. */
	baton_take_control();

	CONTROLLED(self);
	if (!self)
		return REAL(pthread_create)(handle, attributes, routine, argument);
	return baton_create(self, handle, attributes, routine, argument);
}

INTERPOSE int pthread_join(pthread_t handle, void **result)
{
	CONTROLLED(self);

	return self ? baton_join(self, handle, result, NEVER) : REAL(pthread_join)(handle, result);
}

INTERPOSE int pthread_tryjoin_np(pthread_t handle, void **result)
{
	CONTROLLED(self);

	if (!self)
		return REAL(pthread_tryjoin_np)(handle, result);
	return baton_join(self, handle, result, AT_ONCE);
}

INTERPOSE int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *time)
{
	CONTROLLED(self);

	if (!self)
		return REAL(pthread_timedjoin_np)(handle, result, time);
	return baton_join(self, handle, result,
			  time ? baton_deadline_at(CLOCK_REALTIME, time) : NEVER);
}

INTERPOSE int pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
				   const struct timespec *time)
{
	CONTROLLED(self);

	if (!self)
		return REAL(pthread_clockjoin_np)(handle, result, clock, time);
	return baton_join(self, handle, result, time ? baton_deadline_at(clock, time) : NEVER);
}

INTERPOSE int pthread_detach(pthread_t handle)
{
	CONTROLLED(self);

	return self ? baton_detach(handle) : REAL(pthread_detach)(handle);
}

INTERPOSE int pthread_cancel(pthread_t handle)
{
	CONTROLLED(self);
	struct thread *thread = self ? baton_thread_with_handle(handle) : NULL;
	int error;

	if (!thread)
		return REAL(pthread_cancel)(handle);

	baton_sync_point(self, BATON_NOTIFY, 0, NULL, 0);
	thread->cancelled = true;
	error = REAL(pthread_cancel)(handle);
	if (thread->wait.kind != BATON_NOT_WAITING && thread->wait.cancellable) {
		thread->wait.ended_by_cancel |= !thread->wait.notified;
		baton_wake(self, thread, BATON_BY_CONTEXT);
	}
	return error;
}

/*
 * A thread that was cancelled asynchronously would unwind while another has the baton. It stays
 * deferred, and is cancelled at its next point instead.
 */
INTERPOSE int pthread_setcanceltype(int type, int *old)
{
	CONTROLLED(self);

	if (!self || (type != PTHREAD_CANCEL_DEFERRED && type != PTHREAD_CANCEL_ASYNCHRONOUS))
		return REAL(pthread_setcanceltype)(type, old);

	if (old)
		*old = self->cancels_anywhere ? PTHREAD_CANCEL_ASYNCHRONOUS
					      : PTHREAD_CANCEL_DEFERRED;
	self->cancels_anywhere = type == PTHREAD_CANCEL_ASYNCHRONOUS;
	return 0;
}
