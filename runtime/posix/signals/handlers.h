/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Runs signal handlers under control. A signal for a thread goes into a queue of the runtime's.
 * Before its next point the thread sends it to itself, so the kernel still applies the handler's
 * mask, stack and flags. The handler is traced as a call within that thread. Where it interrupts
 * the thread is the schedule's choice, since the sender can run at any of the thread's points.
 *
 * The kernel has a trampoline in the place of each handler. It queues any signal that the thread
 * did not ask for, such as one from a child process.
 *
 * Masks are the kernel's own, but for the signals that the runtime has reserved for itself.
 */
#ifndef BATON_POSIX_HANDLERS_H
#define BATON_POSIX_HANDLERS_H

#include "../syscalls/dispatch.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

/* The bytes of the kernel's sets of signals. */
#define SIGNAL_SET_SIZE sizeof(uint64_t)

/* libc's own signals, which cancel a thread and change the ids of all. */
#define SIGNAL_OF_CANCEL 32
#define SIGNAL_OF_SETXID 33

/* Sending a signal happens before taking it, and conflicts with a change of a mask or handler. */
#define SIGNALS ((const void *)BATON_SIGNALS)

typedef void signal_handler(int number, siginfo_t *cause, void *state);

/* Where the runtime's handlers return to. */
void baton_sigaction_return(void);

/* Puts the trampoline in the place of the handlers that libraries have installed by now. */
void baton_adopt_handlers(void);

/* The signal is never blocked, and the program's handler gets it only from `handler`. */
void baton_reserve_signal(int number, signal_handler *handler);
signal_handler baton_forward_reserved_signal;

static inline uint64_t signal_bit(int number)
{
	return 1ull << (number - 1);
}

bool baton_has_handler(int number);

/* Returns the old mask. The handlers of the signals that the new one lets in have run by then. */
uint64_t baton_set_mask(struct thread *self, uint64_t mask);

/* Performs a call that may send the thread a signal, whose handler then runs at once. */
long baton_perform_with_signals(struct thread *self, const struct syscall *call);

/* Returns false if the queue is full. A signal handler may call this. */
bool baton_queue_signal(struct thread *thread, const siginfo_t *cause);

static inline bool baton_has_signals(const struct thread *thread)
{
	return __atomic_load_n(&thread->signals.put, __ATOMIC_RELAXED) != thread->signals.taken;
}

void baton_take_queued_signals(struct thread *self);

static inline void baton_take_signals(struct thread *self)
{
	if (baton_has_signals(self))
		baton_take_queued_signals(self);
}

/*
 * After a wait: whether a handler has run that makes the call fail with EINTR. `restarts` is
 * whether the kernel makes this call again after a handler with SA_RESTART.
 */
static inline bool baton_was_interrupted(const struct thread *self, bool restarts)
{
	return restarts ? self->signals.forbids_restart : self->signals.was_handled;
}

static inline void baton_forget_interruption(struct thread *self)
{
	self->signals.was_handled = false;
	self->signals.forbids_restart = false;
}

/* sigaction() or sigprocmask() in the child of posix_spawn(), which must not change our state. */
long baton_set_up_spawned_signals(const struct syscall *call);

syscall_model baton_set_action;
syscall_model baton_change_mask;
syscall_model baton_set_signal_stack;

#pragma GCC visibility pop

#endif
