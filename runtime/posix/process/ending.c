// SPDX-License-Identifier: MIT OR GPL-2.0
#include "ending.h"
#include "../children/deaths.h"
#include "../children/errands.h"
#include "../hooks/heap.h"
#include "../hooks/stacks.h"
#include "../sync/stalls.h"

#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

/* For SIGILL, see hooks/traps.c. */
static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGTRAP};

static bool holds_what_it_wants(const struct baton_context *context)
{
	for (uint32_t index = 0; index < context->held_count; index++) {
		if (context->held[index].address == context->wanted.address)
			return true;
	}
	return false;
}

void baton_describe_thread(const struct thread *thread)
{
	struct baton_thread_state *state = &baton_mailbox->ending.threads[thread->context.id];
	const struct thread *blocker = baton_blocker_of(thread);
	const bool waits = thread->wait.kind != BATON_NOT_WAITING && !thread->wait.notified;

	if (!blocker && holds_what_it_wants(&thread->context))
		blocker = thread;

	state->finished = is_in_state(thread, BATON_FINISHED);
	state->waits = waits ? thread->wait.kind : BATON_NOT_WAITING;
	state->timed = waits && thread->wait.deadline != NEVER;
	state->other = waits && blocker ? blocker->context.id : BATON_NO_CONTEXT;
	state->object = (uintptr_t)thread->wait.object;
	if (thread->wait.kind == BATON_FOR_DESCRIPTOR && thread->wait.descriptor_count)
		state->object = (uint64_t)thread->wait.descriptors[0].fd;

	state->stack.depth = 0;
	if (!state->finished)
		baton_copy_stack(thread, thread->pc, &state->stack);
}

static void record_ending(struct thread *self, enum baton_ending_kind kind)
{
	struct baton_ending *ending = &baton_mailbox->ending;

	ending->kind = kind;
	baton_copy_stack(self, self->pc, &ending->use);
	baton_report(&self->context);
	baton_mailbox->status.has_ending = true;
}

/* A debugger knows this name, and shows the frames above it. */
static __attribute__((noinline)) void baton_failure_found(void)
{
	signal(SIGTRAP, SIG_DFL);
	__asm__ volatile("int3");
}

void baton_end_run(struct thread *self, enum baton_ending_kind kind)
{
	baton_self = NULL;
	for_each_thread(thread) {
		if (is_local(thread) || is_in_state(thread, BATON_FINISHED))
			baton_describe_thread(thread);
		else
			baton_send_errand(thread, ERRAND_DESCRIBE);
	}
	record_ending(self, kind);

	if (baton_is_debugged)
		baton_failure_found();
	baton_abort_run();
}

void baton_abort_run(void)
{
	if (getpid() != baton_processes->pid)
		baton_syscall(SYS_kill, baton_processes->pid, SIGKILL, 0, 0);
	_exit(1);
}

/* The thread that a signal has interrupted, if it has the baton. */
static struct thread *interrupted_holder(const ucontext_t *state)
{
	struct thread *self = baton_this_thread;

	if (!self || !baton_holds(&self->context))
		return NULL;

	/* A stack holds return addresses, which lie just after their instruction. */
	if (baton_self)
		self->pc = baton_user_pc(self, state->uc_mcontext.gregs[REG_RIP] + 1);
	baton_self = NULL;
	return self;
}

static void on_stop_signal(int number __attribute__((unused)),
			   siginfo_t *cause __attribute__((unused)), void *state)
{
	struct thread *self = interrupted_holder(state);

	if (self)
		baton_end_run(self, BATON_ENDED_BY_REQUEST);
}

void baton_die_of_signal(int number, siginfo_t *cause, void *state)
{
	struct thread *self = interrupted_holder(state);

	if (self && number == SIGSEGV && cause->si_code == SEGV_ACCERR)
		baton_check_freed(self, (uintptr_t)cause->si_addr, BATON_ENDED_BY_USE_AFTER_FREE);

	if (self && baton_process->parent) {
		baton_announce_death(self);
	} else if (self) {
		baton_mailbox->ending.signal = number;
		baton_mailbox->ending.address = cause->si_code > 0 ? (uintptr_t)cause->si_addr : 0;
		record_ending(self, BATON_ENDED_BY_SIGNAL);
	}

	baton_self = NULL;
	signal(number, SIG_DFL);
	raise(number);
}

void baton_catch_signals(void)
{
	struct sigaction action = {
		.sa_sigaction = baton_die_of_signal,
		.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER,
	};

	for (size_t index = 0; index < sizeof(fatal_signals) / sizeof(*fatal_signals); index++) {
		struct sigaction present;

		if (!sigaction(fatal_signals[index], NULL, &present) &&
		    present.sa_handler == SIG_DFL)
			sigaction(fatal_signals[index], &action, NULL);
	}

	action.sa_sigaction = on_stop_signal;
	sigaction(BATON_STOP_SIGNAL, &action, NULL);
}

/* A stack overflow leaves the handler no room on the thread's own. */
void baton_use_signal_stack(struct thread *self)
{
	const stack_t stack = {.ss_sp = self->signal_stack, .ss_size = sizeof(self->signal_stack)};

	sigaltstack(&stack, NULL);
}
