// SPDX-License-Identifier: MIT OR GPL-2.0
#include "deaths.h"
#include "../hooks/access.h"
#include "../io/descriptors.h"
#include "../io/file_locks.h"
#include "../io/file_objects.h"
#include "../signals/sending.h"
#include "../sync/waits.h"
#include "../time/clock.h"
#include "errands.h"
#include "sharing.h"

#include <stdio.h>
#include <sys/wait.h>

/* A holder that gets to any hook ends the run by itself, within this many of the watcher's looks.
 */
#define LOOKS_BEFORE_STOP 100

struct thread *baton_watcher(void)
{
	for_each_thread(thread) {
		if (thread->process == baton_processes && !is_in_state(thread, BATON_FINISHED))
			return thread;
	}
	return NULL;
}

void baton_alert_watcher(void)
{
	struct thread *watcher = baton_watcher();

	if (watcher)
		baton_unpark(&watcher->context);
}

/* This opens no descriptor, as a thread of the same process may be running. */
static bool has_program(pid_t task)
{
	char path[BATON_PROC_PATH];
	char first;
	long result;

	snprintf(path, sizeof(path), "/proc/%d/exe", task);
	result = baton_syscall(SYS_readlink, (long)path, (long)&first, 1, 0);
	return result != -ENOENT && result != -ESRCH;
}

/* A thread that executes a program takes the id of its process. */
bool baton_is_dead(const struct thread *thread)
{
	return thread->tid && !has_program(thread->tid) && !has_program(thread->process->pid);
}

static void await_zombie(pid_t pid)
{
	struct pollfd process = {(int)baton_syscall(SYS_pidfd_open, pid, 0, 0, 0), POLLIN, 0};
	siginfo_t unwanted;

	while (process.fd >= 0 && baton_syscall(SYS_poll, (long)&process, 1, -1, 0) == -EINTR)
		continue;
	baton_syscall(SYS_close, process.fd, 0, 0, 0);

	/* This waits for the lock under which the kernel sends SIGCHLD. */
	baton_perform(&(struct syscall){
		SYS_waitid, {P_ALL, 0, (long)&unwanted, WEXITED | WNOHANG | WNOWAIT}, NULL});
}

void baton_abandon_thread(struct thread *self, struct thread *thread)
{
	struct baton_context *context = &thread->context;

	/* Those of them that are robust can now be taken. */
	for (uint32_t index = 0; index < context->held_count; index++) {
		const void *lock = (const void *)context->held[index].address;

		if ((uintptr_t)lock >= BATON_FOREIGN_SPACE) {
			baton_order(self, BATON_RELEASES, lock);
			baton_wake_all(self, BATON_FOR_MUTEX, lock);
		}
	}

	context->wanted.address = 0;
	context->lock_depth = 0;
	thread->wait.kind = BATON_NOT_WAITING;
	thread->pc = 0;
	thread->depth = 0;
	thread->flushed_depth = 0;
	thread->excess = 0;
	while (thread == self && context->names.depth)
		baton_exit(context, context->names.frames[context->names.depth].function);
}

void baton_end_other_threads(struct thread *self, const struct process *process)
{
	for_each_thread(thread) {
		if (thread->process != process || thread == self)
			continue;

		thread->joined = true;
		if (is_in_state(thread, BATON_FINISHED))
			continue;

		thread->context.state = BATON_FINISHED;
		baton_abandon_thread(self, thread);
		baton_note_value(&self->context, BATON_JOINED, thread->context.id, 0);
	}
}

static void record_death(struct thread *self, struct process *process)
{
	await_zombie(process->pid);
	process->has_ended = true;
	baton_end_other_threads(self, process);

	baton_order(self, BATON_RELEASES, process);
	baton_order(self, BATON_RELEASES, SIGNALS);
	baton_order(self, BATON_RELEASES, DESCRIPTORS);
	baton_touch_tasks(self, true);

	/* An ancestor that is a subreaper has adopted it, if its parent has ended. */
	for (struct process *ancestor = process->parent; ancestor;
	     ancestor = ancestor->has_ended ? ancestor->parent : NULL) {
		baton_order(self, BATON_RELEASES, &ancestor->has_ended);
		baton_wake_all(self, BATON_FOR_CHILD, ancestor);
	}
	baton_release_file_locks(self);
}

/* Returns whether a process has died, which sends a signal in turn. */
static bool ask_all_threads(struct thread *self)
{
	for_each_thread(thread) {
		if (thread == self || thread == baton_this_thread ||
		    is_in_state(thread, BATON_FINISHED) || baton_send_errand(thread, ERRAND_ANSWER))
			continue;

		record_death(self, thread->process);
		return true;
	}
	return false;
}

void baton_await_signal_effects(struct thread *self)
{
	while (ask_all_threads(self))
		continue;

	baton_announce_signals(self);
	baton_poll_waiters(self);
}

void baton_await_first_answer(struct thread *self, struct thread *child)
{
	if (baton_send_errand(child, ERRAND_ANSWER))
		return;

	record_death(self, child->process);
	baton_await_signal_effects(self);
}

static void finish_dead_holder(struct thread *holder)
{
	struct baton_context *context = &holder->context;

	record_death(holder, holder->process);
	baton_await_signal_effects(holder);
	baton_abandon_thread(holder, holder);

	holder->joined = true;
	context->give_way = 0;
	context->turn = 0;
	baton_point(context, BATON_END, 0, 0, 0, 0);
	baton_finish(context);
}

void baton_watch_holder(void)
{
	static unsigned int looks_since_stop;
	const uint64_t hand_overs = __atomic_load_n(&baton_run->hand_overs, __ATOMIC_SEQ_CST);
	const uint32_t id = __atomic_load_n(&baton_run->holder, __ATOMIC_SEQ_CST);
	struct thread *holder = &baton_threads[id % BATON_MAX_CONTEXTS];
	const int saved = errno;

	if (id == BATON_NO_CONTEXT || is_local(holder))
		return;

	if ((holder->process->is_dying || baton_is_dead(holder)) &&
	    hand_overs == __atomic_load_n(&baton_run->hand_overs, __ATOMIC_SEQ_CST) &&
	    baton_holds(&holder->context))
		finish_dead_holder(holder);
	else if (baton_mailbox->status.stop && ++looks_since_stop == LOOKS_BEFORE_STOP)
		baton_syscall(SYS_tgkill, holder->process->pid, holder->tid, BATON_STOP_SIGNAL, 0);
	errno = saved;
}

void baton_announce_death(struct thread *self)
{
	baton_sync_point(self, BATON_NOTIFY, BATON_ON_PROCESS, NULL, 0);
	__atomic_store_n(&baton_process->is_dying, true, __ATOMIC_SEQ_CST);
	baton_alert_watcher();
}

/* If it is the first, the run ends, and the search tries the other threads before its last point.
 */
long baton_exit_process(struct thread *self, const struct syscall *call)
{
	if (baton_process->parent)
		baton_announce_death(self);
	return baton_perform(call);
}
