/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Ends a run of a program that would go on for ever. syzkaller's reproducers, for example, run
 * `for (;;) { fork(); wait(); }`. --laps stops a task after N rounds of such a loop, and
 * --max-syscalls after N system calls.
 *
 * A task that reaches a bound is retired: each of its system calls becomes pause(). Once the other
 * tasks have nothing left to do, all are killed.
 *
 * The calls are counted from the end of the program's set-up, where its framework shows that.
 */
#ifndef BATON_LINUX_BOUNDS_H
#define BATON_LINUX_BOUNDS_H

#include "tasks.h"

void baton_reset_bounds(void);

/* Returns false if the task has been retired, and the call replaced. */
bool baton_allows_syscall(struct baton_task *slot, struct pt_regs *registers, long number);

/* `parent` is NULL for a thread of a test case. */
void baton_note_spawn_for_bounds(const struct baton_task *parent, struct task_struct *child);

/*
 * All tasks sleep for good. A reproducer's calls are free to do that, and its loop would kill them.
 * Only what does not end then is a deadlock. A lost wake-up would look the same, so the host counts
 * a loss. Returns whether they have been killed now.
 */
bool baton_cut_idle_reproducer(void);

/* Whether each task is in a sleep that a signal would end, and none waits for a lock. */
bool baton_are_all_tasks_at_rest(void);

/* Whether baton_bound_run() may soon have something to do. */
bool baton_may_need_bounding(void);
/* For the watcher: ends a run, or a long sleep, if nothing else is left to happen. */
void baton_bound_run(void);

#endif
