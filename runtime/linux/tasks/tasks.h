/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The threads and processes that a test starts, and all of a program's. */
#ifndef BATON_TASKS_H
#define BATON_TASKS_H

#include <linux/hrtimer.h>

#include "../runtime.h"

/* A program's is in use from its start, whether or not the run is controlled. */
struct baton_task {
	struct baton_thread thread;
	struct baton_task *parent;
	bool has_started;
	/* Those that are alive. */
	unsigned int children;

	/* bounds.c */
	unsigned int syscalls;
	unsigned int laps;
	u64 first_spawn_place;
	bool has_waited;
	bool is_retired;
};

extern struct baton_task baton_tasks[BATON_MAX_TASKS];
/* The slots from here on have not been used in this run. */
extern unsigned int baton_task_limit;

#define for_each_task_slot(slot)                    \
	for (struct baton_task *slot = baton_tasks; \
	     slot < baton_tasks + READ_ONCE(baton_task_limit); slot++)

/* NULL for a thread of a test case's own, or one on a spare CPU. */
static inline struct baton_task *baton_slot_of(struct baton_thread *thread)
{
	struct baton_task *slot = container_of(thread, struct baton_task, thread);

	return slot >= baton_tasks && slot < baton_tasks + BATON_MAX_TASKS ? slot : NULL;
}

/* tasks.c */
void baton_reset_tasks(void);
struct baton_thread *baton_task_of(const struct task_struct *task);
/* The task has come to a CPU, which it does only with the baton. */
void baton_task_runs(struct baton_thread *thread);
/* The program's first task makes a system call, and may be taken under control there. */
void baton_root_calls(struct baton_thread *thread, long number);
bool baton_has_tasks(void);
/* Whether the program's first process has ended. */
bool baton_root_is_gone(void);
bool baton_starts_a_task(long number);

/* bounds.c */
void baton_reset_bounds(void);
/* Returns false if the task has been retired, and the call replaced. */
bool baton_allows_syscall(struct baton_task *slot, struct pt_regs *registers, long number);
/* Whether baton_bound_run() may soon have something to do. */
bool baton_may_need_bounding(void);
/* For the watcher: ends a run, or a long sleep, if nothing else is left to happen. */
void baton_bound_run(void);

/* sleeps.c */
void baton_reset_sleeps(void);
/* The thread arms the time-out of its sleep. Returns false if that is a far one. */
bool baton_note_sleep(struct baton_thread *thread, struct hrtimer *timer, enum hrtimer_mode mode);
void baton_forget_sleep(struct baton_thread *thread, const void *timer);
bool baton_has_sleeps(bool far);
/* Ends the first of the far ones. */
void baton_end_far_sleep(void);

#endif
