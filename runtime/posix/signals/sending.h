/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Sending signals. One that will run a handler in the same process is queued for its thread: see
 * handlers.h. Any other is given to the kernel, which delivers it, keeps it pending, drops it or
 * ends the process.
 */
#ifndef BATON_POSIX_SENDING_H
#define BATON_POSIX_SENDING_H

#include "handlers.h"

#pragma GCC visibility push(hidden)

/* Sends a signal, with no point. `target` is NULL for the whole process. */
long baton_post_signal(struct thread *self, struct thread *target, const siginfo_t *cause);

/* Whether the signal would do nothing but end the process. */
bool baton_is_only_fatal(int number);

/* Wakes the threads for which a signal from outside is queued. Returns whether there were any. */
bool baton_wake_signalled(struct thread *self);

/* The same for signals that `self` has sent through the kernel, which the trace then shows. */
void baton_announce_signals(struct thread *self);

/* setpgid() and setsid(), which change who gets a signal for a group. */
syscall_model baton_change_group;
syscall_model baton_kill;
syscall_model baton_kill_thread;

/* Before a signal is posted, this tells the search whose points the signal's arrival conflicts
 * with. */
void baton_note_receiver(struct thread *self, const struct thread *target, int number);

#pragma GCC visibility pop

#endif
