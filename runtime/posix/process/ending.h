/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Ends a run that has crashed, has deadlocked, or is stopped by the host. It first writes what the
 * report needs into the mailbox: the cause, the stacks, and what each thread was waiting for.
 */
#ifndef BATON_POSIX_ENDING_H
#define BATON_POSIX_ENDING_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

void baton_catch_signals(void);
void baton_die_of_signal(int number, siginfo_t *cause, void *state);
void baton_use_signal_stack(struct thread *self);

/* Writes what a thread of this process is doing into the mailbox. */
void baton_describe_thread(const struct thread *thread);

/* Ends the run at once, from any of its processes. */
_Noreturn void baton_abort_run(void);

/* Describes the threads, beside what the caller has put into the mailbox, and ends the process. */
_Noreturn void baton_end_run(struct thread *self, enum baton_ending_kind kind);

/* Tells the host that the run is not stuck, and ends the run if the host has asked for that. */
static inline void baton_report_liveness(struct thread *self)
{
	baton_mailbox->status.pulse++;
	if (__atomic_load_n(&baton_mailbox->status.stop, __ATOMIC_RELAXED))
		baton_end_run(self, BATON_ENDED_BY_REQUEST);
}

#pragma GCC visibility pop

#endif
