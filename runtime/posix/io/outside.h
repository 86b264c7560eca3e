/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Child processes, signals and real timers. Baton does not control these. Their interposers tell
 * the host that the run has used them, and keep a thread that waits for one from being reported as
 * deadlocked.
 */
#ifndef BATON_POSIX_OUTSIDE_H
#define BATON_POSIX_OUTSIDE_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

void baton_prepare_for_forks(void);

/* Whether a child is running, or a thread waits for one that has ended. */
bool baton_has_children(void);

/* Whether a signal may yet arrive and wake a thread. */
bool baton_expects_signal(void);

#pragma GCC visibility pop

#endif
