/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The machine's processes and threads, as /proc lists them. */
#ifndef BATON_POSIX_TASKS_H
#define BATON_POSIX_TASKS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

struct task {
	pid_t id;
	char state;
	pid_t parent;
};

typedef bool task_test(const struct task *task, const void *argument);

/* The folder is /proc, or the `task` folder of a process. */
bool baton_is_any_task(const char *folder, task_test *test, const void *argument);

/*
 * For the fork server, which adopts all orphans. Returns once its descendants are dead, so that
 * none keeps a lock or a port, or takes a wake-up, of the next run.
 */
void baton_end_descendants(void);

#pragma GCC visibility pop

#endif
