/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The deferred work and the kernel threads that never become contexts, and are not counted as
 * losses. ignored.c lists them by name, each with its reason.
 */
#ifndef BATON_LINUX_IGNORED_H
#define BATON_LINUX_IGNORED_H

#include "../runtime.h"

/* Looks the names up, at boot. */
void baton_find_ignored(void);

bool baton_ignores_function(const void *function);
/* For an RCU callback that the set-up queues. */
bool baton_ignores_in_set_up(const void *function);
/* For what kfree_rcu() is given. Called with the thread muted. */
bool baton_ignores_delayed_free(const void *object);
bool baton_ignores_cross_call(const void *function);
bool baton_ignores_kernel_thread(const struct task_struct *task);

/* Whether it is a kernel thread that was started after the boot, and runs no workqueue. */
bool baton_is_thread_of_driver(const struct task_struct *task);

/* Whether the function is an RCU callback that only frees its object. */
bool baton_only_frees(const void *function);
/* Whether the function is task work that the tick queues. */
bool baton_is_tick_work(const void *function);
/* Whether the function is the callback of a timer that only ends a sleep. */
bool baton_is_end_of_sleep(const void *function);

#endif
