// SPDX-License-Identifier: MIT OR GPL-2.0
#include "bounds.h"

#include <asm/unistd.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "../control/watcher.h"
#include "sleeps.h"
#include "tasks.h"
#include "threads.h"

/* Tasks that stay in user space for this long are taken to spin, waiting for a retired one. */
#define SPIN_NS 300000000ull

static bool has_retired;
static bool is_cut;

/* When a task last entered the kernel, as far as the watcher has seen. */
static struct {
	u64 activity;
	u64 since_ns;
} seen;

void baton_reset_bounds(void)
{
	has_retired = false;
	is_cut = false;
	seen.activity = 0;
	seen.since_ns = sched_clock();
}

static bool is_wait(long number)
{
	return number == __NR_wait4 || number == __NR_waitid || number == __NR_futex;
}

/*
 * Recognises the next round of a loop such as `for (;;) { fork(); wait(); }`: the task starts
 * another from the same place as last time, after a wait, and none of its children is alive. The
 * depth of its stack tells places apart.
 */
static bool begins_next_round(struct baton_task *slot, const struct pt_regs *registers, long number)
{
	const u64 place = baton_mix(registers->ip, registers->sp);
	bool is_new_round;

	slot->has_waited |= is_wait(number);
	if (!baton_starts_a_task(number) || READ_ONCE(slot->children))
		return false;

	is_new_round = slot->first_spawn_place == place && (slot->has_waited || slot->rounds);
	slot->first_spawn_place = place;
	slot->has_waited = false;
	return is_new_round;
}

bool baton_allows_syscall(struct baton_task *slot, struct pt_regs *registers, long number)
{
	if (begins_next_round(slot, registers, number)) {
		baton_count(laps);
		slot->is_retired |= ++slot->rounds == baton_program.laps;
	}

	/* A task that is about to exit need not be retired. */
	if (number != __NR_exit && number != __NR_exit_group && baton_program.syscalls)
		slot->is_retired |= slot->syscalls >= baton_program.syscalls;
	WRITE_ONCE(slot->syscalls, slot->syscalls + 1);

	if (!slot->is_retired)
		return true;

	registers->orig_ax = __NR_pause;
	if (!xchg(&has_retired, true))
		baton_alert_watcher();
	return false;
}

static bool is_to_be_cut(void)
{
	bool root_is_gone;

	rcu_read_lock();
	root_is_gone = baton_root_is_gone();
	rcu_read_unlock();
	return READ_ONCE(has_retired) || root_is_gone;
}

bool baton_may_need_bounding(void)
{
	return baton_program.is_one && !is_cut && !baton_threads_have_finished() &&
	       (is_to_be_cut() || baton_has_sleeps(true));
}

enum rest {
	/* A task that waits for a lock, or cannot be interrupted, is in the middle of something. */
	REST_NONE,
	REST_BUT_FOR_RUNNERS,
	REST_ALL,
};

static enum rest classify_tasks(u64 *activity)
{
	const unsigned int resting = TASK_INTERRUPTIBLE | __TASK_STOPPED | __TASK_TRACED;
	enum rest rest = REST_ALL;

	rcu_read_lock();
	for_each_task_slot(slot)
	{
		const struct task_struct *task = READ_ONCE(slot->thread.task);
		const struct baton_context *context = slot->thread.context;

		*activity += READ_ONCE(slot->syscalls);
		if (!task)
			continue;

		if (task_is_running(task) || READ_ONCE(task->on_cpu))
			rest = min(rest, REST_BUT_FOR_RUNNERS);
		else if (!(READ_ONCE(task->__state) & resting) ||
			 (context && context->wanted.address))
			rest = REST_NONE;
	}
	rcu_read_unlock();
	return rest;
}

/* The tasks still close their files and unmap their memory under control, and in a fixed order. */
static void cut(void)
{
	const bool is_still = baton_hold_still(&baton_the_run);

	is_cut = true;
	rcu_read_lock();
	baton_mailbox->findings.cut = baton_root_is_gone() ? BATON_CUT_LEFTOVERS : BATON_CUT_ALL;
	for_each_task_slot(slot)
	{
		struct task_struct *task = READ_ONCE(slot->thread.task);

		if (task)
			do_send_sig_info(SIGKILL, SEND_SIG_PRIV, task, PIDTYPE_TGID);
	}
	rcu_read_unlock();

	if (is_still)
		baton_let_go(&baton_the_run);
}

void baton_bound_run(void)
{
	u64 activity = READ_ONCE(baton_the_run.pulse);
	enum rest rest;

	if (!baton_may_need_bounding())
		return;

	rest = classify_tasks(&activity);
	if (activity != seen.activity || baton_has_sleeps(false)) {
		seen.activity = activity;
		seen.since_ns = sched_clock();
		return;
	}

	if (rest == REST_NONE || (rest == REST_ALL ? baton_has_work_left(false)
						   : sched_clock() - seen.since_ns < SPIN_NS))
		return;

	if (is_to_be_cut())
		cut();
	else if (rest == REST_ALL)
		baton_end_far_sleep();
}
