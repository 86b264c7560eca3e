/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Brings a driver's kernel thread into the run. A thread becomes a context when a context wakes it,
 * so a wake-up from before the run is kept as an item: see background.h. That is a wake-up by the
 * set-up, as in kthread_run() or wake_up(), or the end of the sleep of a thread that polls.
 */
#ifndef BATON_LINUX_DRIVER_THREADS_H
#define BATON_LINUX_DRIVER_THREADS_H

#include "armed_timers.h"
#include "items.h"

/* Before a run. */
void baton_forget_pollers(void);

/* The item for a sleep whose timer has been taken from the kernel. */
struct baton_item baton_item_of_poller(const struct baton_armed_timer *entry);

bool baton_is_wake_up(const struct baton_item *item);

/* Whether the run has begun with such an item for this task. */
bool baton_was_polling(const struct task_struct *task);

/* Whether an item has woken the task, and it now sleeps until its next turn. */
bool baton_is_between_polls(const struct task_struct *task);

#endif
