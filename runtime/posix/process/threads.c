// SPDX-License-Identifier: MIT OR GPL-2.0
#include "threads.h"
#include "../hooks/access.h"
#include "../hooks/stacks.h"
#include "../hooks/thinning.h"
#include "../hooks/traps.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "../time/clock.h"
#include "affinity.h"
#include "ending.h"
#include "modules.h"
#include "start.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_key_t end_key;
static pthread_mutexattr_t robust;
static void *main_stack;
static size_t main_stack_size;

/* The thread that finished last, until it is known to be gone. */
static struct thread *exiting_thread;

void baton_await_thread_exit(void)
{
	if (!exiting_thread)
		return;

	if (REAL(pthread_mutex_lock)(&exiting_thread->alive) == EOWNERDEAD)
		pthread_mutex_consistent(&exiting_thread->alive);
	REAL(pthread_mutex_unlock)(&exiting_thread->alive);
	exiting_thread = NULL;
}

/* Asks to be called again until the last round, so that the program's destructors come first. */
static void end_thread(void *round)
{
	struct thread *self = baton_self;

	if (!self)
		return;

	if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS) {
		pthread_setspecific(end_key, (void *)((uintptr_t)round + 1));
		return;
	}

	self->cancelled = false;

	/* pthread_exit() and cancellation leave C functions without their exit hooks. */
	while (self->depth)
		baton_pop_call(self);

	baton_self = NULL;
	self->pc = 0;
	baton_await_thread_exit();
	baton_sync_point(self, BATON_END, 0, NULL, 0);

	/* The kernel must not choose it for a signal any more. */
	baton_set_mask(self, UINT64_MAX);
	baton_wake_all(self, BATON_FOR_THREAD, self);

	/* Those of them that are robust can now be taken. */
	for (uint32_t index = 0; index < self->context.held_count; index++)
		baton_wake_all(self, BATON_FOR_MUTEX, (void *)self->context.held[index].address);

	baton_await_thread_exit();
	exiting_thread = self;
	baton_this_thread = NULL;
	baton_finish(&self->context);
}

/* Other threads may get to run up to the last moment. */
static void end_process(void)
{
	CONTROLLED(self);

	if (!self)
		return;

	self->pc = 0;
	baton_scan_modules();
	baton_sync_point(self, BATON_END, BATON_LAST, NULL, 0);
}

static void find_stack(void **stack, size_t *size)
{
	pthread_attr_t attributes;

	*stack = NULL;
	*size = 0;
	if (pthread_getattr_np(pthread_self(), &attributes))
		return;

	pthread_attr_getstack(&attributes, stack, size);
	pthread_attr_destroy(&attributes);
}

void baton_prepare_threads(void)
{
	baton_threads =
		baton_reserve_at(THREADS_ADDRESS, BATON_MAX_CONTEXTS * sizeof(struct thread));
	pthread_key_create(&end_key, end_thread);
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	find_stack(&main_stack, &main_stack_size);
	atexit(end_process);
}

static void init_current_thread(struct thread *self, void *stack, size_t size)
{
	pthread_mutex_init(&self->alive, &robust);
	REAL(pthread_mutex_lock)(&self->alive);
	pthread_setspecific(end_key, (void *)1);
	baton_use_signal_stack(self);
	baton_set_mask(self, self->signals.blocked);
	baton_dispatch_from_this_thread();
	baton_start(&self->context, (uintptr_t)stack, size);

	self->until_sample = SAMPLE_INTERVAL;
	baton_this_thread = self;
}

static struct thread *add_thread(void)
{
	struct thread *thread = &baton_threads[baton_run.context_count];

	baton_add_context(&baton_run, &thread->context);
	baton_mailbox->status.context_count = baton_run.context_count;
	return thread;
}

void baton_start_main_thread(void)
{
	struct thread *self = add_thread();

	self->handle = pthread_self();
	self->tid = gettid();
	baton_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&self->signals.blocked,
		      SIGNAL_SET_SIZE);
	baton_begin_segment(self, NULL);
	init_current_thread(self, main_stack, main_stack_size);
	baton_self = self;
}

static void *run_thread(void *argument)
{
	struct thread *self = argument;
	void *stack;
	size_t size;

	__atomic_store_n(&self->tid, gettid(), __ATOMIC_RELEASE);
	baton_wait(&self->context);
	baton_await_thread_exit();
	find_stack(&stack, &size);
	init_current_thread(self, stack, size);

	/* The stack may have been another thread's. */
	baton_note(&self->context, BATON_ALLOCATE, BATON_PAGES, 0, (uintptr_t)stack, size);
	if (baton_is_thinning)
		baton_shadow_allocation(self, (uintptr_t)stack, size);

	baton_self = self;
	return self->routine(self->argument);
}

static int reap(struct thread *thread, void **result)
{
	baton_await_thread_exit();
	thread->joined = true;
	return REAL(pthread_join)(thread->handle, result);
}

/* A new id while there are any, as names are clearer that way. */
static struct thread *room_for_thread(struct thread *self)
{
	struct thread *spare = NULL;

	for_each_thread(thread) {
		if (thread->detached && !thread->joined && is_in_state(thread, BATON_FINISHED))
			reap(thread, NULL);
		if (!spare && thread->joined && thread != baton_threads)
			spare = thread;
	}

	if (baton_run.context_count < BATON_MAX_CONTEXTS)
		return add_thread();
	if (!spare)
		baton_end_run(self, BATON_ENDED_BY_THREAD_LIMIT);

	baton_renew_context(&spare->context);
	spare->joined = false;
	spare->cancelled = false;
	spare->ignore_depth = 0;
	spare->cancels_anywhere = false;
	return spare;
}

static uint64_t first_mask(const struct thread *creator, const pthread_attr_t *attributes)
{
	sigset_t given;

	if (attributes && !pthread_attr_getsigmask_np(attributes, &given))
		return *(const uint64_t *)&given;
	return creator->signals.blocked;
}

int baton_create(struct thread *self, pthread_t *handle, const pthread_attr_t *attributes,
		 void *(*routine)(void *), void *argument)
{
	struct baton_record *point = baton_sync_point(self, BATON_SPAWN, 0, NULL, 0);
	pthread_attr_t *changeable = (pthread_attr_t *)attributes;
	int state = PTHREAD_CREATE_JOINABLE;
	struct thread *thread;
	int error;

	baton_await_thread_exit();
	if (baton_run.context_count == 1)
		baton_insert_traps();
	thread = room_for_thread(self);
	if (point)
		point->value = thread->context.id;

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

	if (error) {
		thread->context.state = BATON_FINISHED;
		thread->joined = true;
		baton_note_value(&self->context, BATON_JOINED, thread->context.id, 0);
		return error;
	}

	*handle = thread->handle;
	return 0;
}

struct thread *baton_thread_with_handle(pthread_t handle)
{
	for_each_thread(thread) {
		if (!thread->joined && pthread_equal(thread->handle, handle))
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
	return reap(thread, result);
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
