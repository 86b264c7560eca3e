// SPDX-License-Identifier: MIT OR GPL-2.0
#include "contexts.h"
#include "../children/sharing.h"
#include "../hooks/access.h"
#include "../hooks/addresses.h"
#include "../hooks/stacks.h"
#include "../hooks/thinning.h"
#include "../hooks/traps.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "../time/clock.h"
#include "ending.h"
#include "modules.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_key_t end_key;
static pthread_mutexattr_t robust;
static void *main_stack;
static size_t main_stack_size;

/* The thread that finished last, until it is known to be gone. */
static RUN_WIDE struct thread *exiting_thread;

void baton_await_thread_exit(void)
{
	if (!exiting_thread)
		return;

	if (REAL(pthread_mutex_lock)(&exiting_thread->alive) == EOWNERDEAD)
		pthread_mutex_consistent(&exiting_thread->alive);
	REAL(pthread_mutex_unlock)(&exiting_thread->alive);
	exiting_thread = NULL;
}

bool baton_is_last_of_process(const struct thread *self)
{
	for_each_thread(thread) {
		if (thread != self && is_local(thread) && !is_in_state(thread, BATON_FINISHED))
			return false;
	}
	return true;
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

	/* libc is about to call exit(), which other processes notice. */
	if (baton_is_shared && baton_is_last_of_process(self)) {
		baton_self = self;
		return;
	}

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
	if (!baton_process->parent)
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
	pthread_key_create(&end_key, end_thread);
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	find_stack(&main_stack, &main_stack_size);
	atexit(end_process);
}

void baton_hold_alive_mutex(struct thread *self)
{
	pthread_mutex_init(&self->alive, &robust);
	REAL(pthread_mutex_lock)(&self->alive);
}

void baton_enter_context(struct thread *self, const void *stack, size_t size)
{
	pthread_setspecific(end_key, (void *)1);
	baton_use_signal_stack(self);
	baton_set_mask(self, self->signals.blocked);
	baton_dispatch_from_this_thread();
	baton_start(&self->context, baton_trace_address(stack), size);

	self->until_sample = SAMPLE_INTERVAL;
	self->off_cpu_ns = baton_now;
	baton_this_thread = self;
}

void baton_start_new_thread(struct thread *self)
{
	void *stack;
	size_t size;

	find_stack(&stack, &size);
	baton_hold_alive_mutex(self);
	baton_enter_context(self, stack, size);

	/* The stack may have been another thread's. */
	baton_note(&self->context, BATON_ALLOCATE, BATON_PAGES, 0, baton_trace_address(stack),
		   size);
	if (baton_is_thinning)
		baton_shadow_allocation(self, (uintptr_t)stack, size);
}

void baton_become_main_thread(struct thread *self)
{
	self->process = baton_process;
	self->handle = pthread_self();
	self->tid = gettid();
	self->segment = 0;
	self->earlier_writer = 0;
	baton_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&self->signals.blocked,
		      SIGNAL_SET_SIZE);

	baton_process->main_thread = self;
	baton_this_thread = self;
}

void baton_start_main_thread(struct thread *self)
{
	baton_begin_segment(self, NULL);
	baton_hold_alive_mutex(self);
	baton_enter_context(self, main_stack, main_stack_size);
}

struct thread *baton_add_thread(void)
{
	struct thread *thread = &baton_threads[baton_run->context_count];

	thread->process = baton_process;
	baton_add_context(baton_run, &thread->context);
	baton_mailbox->status.context_count = baton_run->context_count;
	return thread;
}

int baton_reap(struct thread *thread, void **result)
{
	baton_await_thread_exit();
	thread->joined = true;
	return REAL(pthread_join)(thread->handle, result);
}

/* A new id while there are any, as names are clearer that way. */
static struct thread *room_for_thread(void)
{
	struct thread *spare = NULL;

	for_each_thread(thread) {
		if (is_local(thread) && thread->detached && !thread->joined &&
		    is_in_state(thread, BATON_FINISHED))
			baton_reap(thread, NULL);
		if (!spare && thread->joined && thread != baton_threads)
			spare = thread;
	}

	if (baton_run->context_count < BATON_MAX_CONTEXTS)
		return baton_add_thread();
	if (!spare)
		return NULL;

	baton_renew_context(&spare->context);
	if (baton_has_signals(spare))
		memset(spare->signal_queue, 0, sizeof(spare->signal_queue));
	spare->signals = (struct signals){0};
	spare->process = baton_process;
	spare->joined = false;
	spare->detached = false;
	spare->cancelled = false;
	spare->is_forking = false;
	spare->ignore_depth = 0;
	spare->cancels_anywhere = false;
	return spare;
}

struct thread *baton_spawn_context(struct thread *self, unsigned int flags)
{
	struct baton_record *point = baton_sync_point(self, BATON_SPAWN, flags, NULL, 0);
	struct thread *thread;

	baton_await_thread_exit();
	baton_insert_traps();
	thread = room_for_thread();
	if (point && thread)
		point->value = thread->context.id;
	return thread;
}

void baton_cancel_spawn(struct thread *self, struct thread *thread)
{
	thread->context.state = BATON_FINISHED;
	thread->joined = true;
	baton_note_value(&self->context, BATON_JOINED, thread->context.id, 0);
}
