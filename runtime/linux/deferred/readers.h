/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Finds out who is in an RCU read-side section. The core asks this of a context whenever that gives
 * up the baton. All other tasks are waited out as classic RCU would do it, until each CPU has been
 * idle or has switched tasks.
 */
#ifndef BATON_LINUX_READERS_H
#define BATON_LINUX_READERS_H

#include "../runtime.h"

bool baton_is_reading(struct baton_context *holder);

/* A task that is no context leaves its CPU (1) or comes to one (-1). NULL for a context. */
void baton_note_switch(const struct task_struct *task, int direction);

/* Waits out the readers that are not contexts. */
void baton_await_other_readers(void);

#endif
