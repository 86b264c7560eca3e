/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Decides what happens when no thread can run. If a wait has a deadline, virtual time jumps to it.
 * If a child process, a signal or the network could wake a thread, the run waits in real time.
 * Otherwise the run is a deadlock.
 */
#ifndef BATON_POSIX_STALLS_H
#define BATON_POSIX_STALLS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* These two are the executor's pass_time() and stall(): see struct baton_executor. */
bool baton_pass_time(struct baton_context *holder);
void baton_stall(struct baton_context *holder);

/* Counts a timer's expiry, and ends the run if the main thread has slept through too many. */
void baton_count_tick(struct thread *self);

/* Ends the run if the wait that the thread is about to begin closes a cycle. */
void baton_check_for_cycle(struct thread *self);

/* The thread that has to act for this one to go on, if that is known. */
struct thread *baton_blocker_of(const struct thread *thread);

#pragma GCC visibility pop

#endif
