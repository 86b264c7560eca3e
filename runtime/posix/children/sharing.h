/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The threads of a child process are contexts like any others, so all processes of a run need the
 * same core, threads and clock. That state starts out private, which is faster. Before the first
 * child, its pages are replaced by copies in the host's shared memory, at the same addresses.
 */
#ifndef BATON_POSIX_SHARING_H
#define BATON_POSIX_SHARING_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* Whether that has happened. Until then the run has one process, and one program. */
extern bool baton_is_shared;

/* Closes the descriptor. */
void baton_map_mailbox(int descriptor);

/* Maps the private state of the run's first process. */
void baton_reserve_run_state(void);

void baton_share_run_state(void);

/* For a program that the run has executed: maps the state that is shared already. */
void baton_attach_run_state(void);

#pragma GCC visibility pop

#endif
