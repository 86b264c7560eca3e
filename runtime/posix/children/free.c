// SPDX-License-Identifier: MIT OR GPL-2.0
#include "free.h"
#include "../hooks/access.h"
#include "../hooks/traps.h"
#include "../process/affinity.h"
#include "../process/ending.h"
#include "../time/clock.h"
#include "cloning.h"
#include "tasks.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The parent may be in a call that Baton does not control, and that waits for the child. */
#define LONGEST_HOLD_NS NS_PER_SECOND

/* A child that runs for longer may be spinning on the parent, and is not waited for again. */
#define SETTLING_STEP_NS (50 * NS_PER_US)
#define MOST_SETTLING_STEPS 2000

/* One process can wake another while they are looked at in turn. */
#define QUIET_LOOKS 2

#define MAX_GENERATIONS 16

static bool is_holding;
static bool has_had_children;
static bool has_given_up;

/* One look at /proc can miss a process whose parent starts it and ends meanwhile. */
#define LOOKS_FOR_CHILDREN 3

/* How many more looks have to find no child before the run is taken to have none. */
static unsigned int looks_left;

/* An orphan becomes a child of the run's parent, which is the fork server. */
static bool is_live_descendant(const struct task *task, const void *unused __attribute__((unused)))
{
	const pid_t run = (pid_t)baton_mailbox->status.pid;

	return task->id != run && task->state != 'Z' &&
	       (task->parent == run || task->parent == getppid());
}

/* A parked thread runs only to take a signal, such as the last child's SIGCHLD. */
static bool is_other_running_thread(const struct task *task,
				    const void *unused __attribute__((unused)))
{
	return task->state == 'R' && task->id != gettid();
}

bool baton_has_children(void)
{
	const int saved = errno;
	const bool had_children = looks_left > 0;

	if (had_children)
		looks_left = baton_is_any_task("/proc", is_live_descendant, NULL) ||
					     baton_is_any_task("/proc/self/task",
							       is_other_running_thread, NULL)
				     ? LOOKS_FOR_CHILDREN
				     : looks_left - 1;
	errno = saved;
	return had_children;
}

void baton_expect_children(void)
{
	has_had_children = true;
	looks_left = LOOKS_FOR_CHILDREN;
}

static bool is_running(pid_t process, unsigned int generation);

/* Whether this thread runs, or anything that it has started. */
static bool is_branch_running(const struct task *thread, const void *generation)
{
	char text[256];
	char *next = text;
	long file;
	long size;

	if ((thread->state == 'R' || thread->state == 'D') && thread->id != gettid())
		return true;

	snprintf(text, sizeof(text), "/proc/%d/task/%d/children", thread->id, thread->id);
	file = baton_syscall(SYS_open, (long)text, O_RDONLY | O_CLOEXEC, 0, 0);
	size = baton_syscall(SYS_read, file, (long)text, sizeof(text) - 1, 0);
	baton_syscall(SYS_close, file, 0, 0, 0);
	text[size > 0 ? size : 0] = '\0';

	for (long child; (child = strtol(next, &next, 10)) > 0 && *next;) {
		if (is_running((pid_t)child, *(const unsigned int *)generation + 1))
			return true;
	}
	return false;
}

/* The run's own parked threads count too, as one may be taking a child's SIGCHLD. */
static bool is_running(pid_t process, unsigned int generation)
{
	char folder[32];

	snprintf(folder, sizeof(folder), "/proc/%d/task", process);
	return generation < MAX_GENERATIONS &&
	       baton_is_any_task(folder, is_branch_running, &generation);
}

bool baton_let_children_settle(void)
{
	const struct timespec step = to_timespec(SETTLING_STEP_NS);
	const int saved = errno;
	siginfo_t unwanted;

	if (!has_had_children || has_given_up)
		return false;

	for (unsigned int steps = 0, quiet = 0; quiet < QUIET_LOOKS && !has_given_up;) {
		if (is_running((pid_t)baton_mailbox->status.pid, 0)) {
			quiet = 0;
			has_given_up = ++steps == MOST_SETTLING_STEPS;
			baton_syscall(SYS_nanosleep, (long)&step, 0, 0, 0);
			continue;
		}

		/* This waits for the lock under which a child that has just ended sends its signal.
		 */
		has_had_children =
			!waitid(P_ALL, 0, &unwanted, WEXITED | WNOHANG | WNOWAIT | __WALL);
		quiet++;
	}

	errno = saved;
	return true;
}

void baton_free_children(const char *obstacle)
{
	struct baton_posix_status *status = &baton_mailbox->status;

	baton_self = NULL;
	snprintf(status->child_obstacle, sizeof(status->child_obstacle), "%s", obstacle);
	baton_abort_run();
}

void baton_before_free_child(struct thread *self)
{
	baton_sync_point(self, BATON_NOTIFY, 0, NULL, 0);
	baton_note_outside(BATON_OUTSIDE_CHILD);
}

void baton_become_free(void)
{
	baton_self = NULL;
	if (!baton_this_thread->has_own_affinity)
		baton_restore_affinity();
	baton_this_thread = NULL;
	baton_remove_traps();
}

long baton_start_free_child(const struct syscall *call)
{
	const struct timespec longest = to_timespec(LONGEST_HOLD_NS);
	uint32_t *releases = &baton_mailbox->status.child_releases;
	const uint32_t earlier_releases = *releases;
	long child;

	baton_expect_children();
	if (call->number == SYS_clone && (call->arguments[0] & CLONE_VM) && call->arguments[1])
		return baton_clone_in_same_memory(call, NULL);

	is_holding = true;
	child = baton_clone_with_copy(call);
	if (!child) {
		baton_become_free();
		baton_syscall(SYS_futex, (long)releases, FUTEX_WAIT, earlier_releases,
			      (long)&longest);
	}
	return child;
}

bool baton_release_children(void)
{
	uint32_t *releases = &baton_mailbox->status.child_releases;

	if (!is_holding)
		return false;

	is_holding = false;
	__atomic_add_fetch(releases, 1, __ATOMIC_SEQ_CST);
	baton_syscall(SYS_futex, (long)releases, FUTEX_WAKE, INT_MAX, 0);
	baton_let_children_settle();
	return true;
}
