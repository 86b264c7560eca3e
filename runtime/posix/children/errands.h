/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The baton's holder cannot look at the descriptors, timers or stacks of another process. It sends
 * a parked thread of that process on an errand instead, and waits for it. So there is still only
 * one thread that runs.
 */
#ifndef BATON_POSIX_ERRANDS_H
#define BATON_POSIX_ERRANDS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

enum errand {
	NO_ERRAND,
	/* By the time that a thread answers, it has got the signals that were sent to it. */
	ERRAND_ANSWER,
	ERRAND_POLL,
	ERRAND_FIRE_TIMERS,
	ERRAND_DESCRIBE,
};

/* Returns false if the thread has died. A thread that is on an errand itself sends none. */
bool baton_send_errand(struct thread *thread, enum errand errand);

/* For a parked thread: does what it has been asked to, if anything. */
void baton_run_errand(struct thread *self);

#pragma GCC visibility pop

#endif
