/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The threads and processes that a test starts, and all those of a program. Each has a slot from
 * the wake-up that starts it to its last step. Its key is its place in the spawn tree, such as the
 * second child of the first thread, which is the same in every run.
 *
 * A program's first task is the root, and is context 0. It is left alone until it starts another
 * task: what it does until then, loading itself above all, is long and can race with nothing.
 */
#ifndef BATON_TASKS_H
#define BATON_TASKS_H

#include "../runtime.h"

/* A task's slot. The tasks of a program have one even if the run is not controlled. */
struct baton_task {
	struct baton_thread thread;
	struct baton_task *parent;
	bool has_started;
	/* How many of its children are alive. */
	unsigned int children;

	/* These are for bounds.c. */
	unsigned int syscalls;
	unsigned int syscalls_after_set_up;
	unsigned int rounds;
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

void baton_reset_tasks(void);
struct baton_thread *baton_task_of(const struct task_struct *task);
void baton_follow_root(struct task_struct *task);
/* The task has come to a CPU, which it does only with the baton. */
void baton_task_runs(struct baton_thread *thread);
/* The program's first task makes a system call, and may be taken under control there. */
void baton_root_makes_syscall(struct baton_thread *thread, long number);
bool baton_has_tasks(void);
/* Whether the program's first process has ended. */
bool baton_root_is_gone(void);
bool baton_starts_a_task(long number);

#endif
