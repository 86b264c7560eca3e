/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Keeps a thread that busy-waits from holding the baton for ever. In `while (!ready) tries++;` the
 * thread has to let the writer of `ready` run, and virtual time has to pass meanwhile.
 *
 * The core finds short loops that repeat exactly (core/spin.h). This finds long loops, and those
 * that count their iterations. Each access has a signature, which is a hash of its thread, pc,
 * address and value. A thread gives way after many accesses whose signatures have been seen before,
 * or after a fixed number of polls or points.
 */
#ifndef BATON_POSIX_FAIRNESS_H
#define BATON_POSIX_FAIRNESS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/*
 * Called before each point, and gives way if that is due. `polls` is whether the point could be
 * part of a busy-wait.
 */
void baton_check_fairness(struct thread *self, bool polls);

/* After a point: returns whether the run has not lately seen one with this signature. */
bool baton_is_new(struct thread *self, uint64_t signature);

/* Does both of those for a sample of the accesses that are left out of the trace. */
void baton_sample_access(struct thread *self, uint64_t signature, bool polls);

void baton_yield(struct thread *self);

#pragma GCC visibility pop

#endif
