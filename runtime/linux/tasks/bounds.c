// SPDX-License-Identifier: MIT OR GPL-2.0
#include "bounds.h"

#include <asm/syscall.h>
#include <asm/unistd.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "../control/watcher.h"
#include "../executors/polling.h"
#include "arguments.h"
#include "call_history.h"
#include "idle_time.h"
#include "set_up.h"
#include "sleeps.h"
#include "tasks.h"
#include "threads.h"

/* Tasks that stay in user space for this long are taken to spin, waiting for a retired one. */
#define SPIN_NS 300000000ull

/* A set-up that never ends has to be cut too, so each call of one counts for this little. */
#define SET_UP_CALLS_PER_CALL 20

/* Where a syzkaller reproducer has the data of its calls. It moved in 2025. */
#define OLD_DATA_AREA 0x20000000ul
#define NEW_DATA_AREA 0x200000000000ul
#define DATA_AREA_SIZE 0x1000000ul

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
	baton_reset_call_history();
	seen.activity = 0;
	seen.since_ns = sched_clock();
	baton_mailbox->findings.is_past_set_up =
		baton_program.framework == BATON_NO_FRAMEWORK ||
		(baton_program.framework == BATON_LTP && baton_program.follows_from_start);
}

static bool is_past_set_up(void)
{
	return READ_ONCE(baton_mailbox->findings.is_past_set_up);
}

/* The first child of an LTP test is the test proper, which may still have its own set-up. */
static bool spawn_ends_set_up(const struct baton_task *parent, struct task_struct *child)
{
	if (baton_program.starts_at_thread)
		return true;
	if (!thread_group_leader(child))
		return baton_program.framework != BATON_SYZKALLER || !baton_has_vhci_open();
	return baton_program.framework == BATON_LTP && parent && parent->parent;
}

void baton_note_spawn_for_bounds(const struct baton_task *parent, struct task_struct *child)
{
	if (!is_past_set_up() && spawn_ends_set_up(parent, child))
		WRITE_ONCE(baton_mailbox->findings.is_past_set_up, true);
}

static bool uses_data_area(const struct pt_regs *registers, long number)
{
	const struct baton_arguments arguments = baton_arguments_in(registers);

	/* The sandbox passes flags to unshare() and clone() that look like an address there. */
	if (number == __NR_unshare || number == __NR_mmap || baton_starts_a_task(number))
		return false;

	for (size_t index = 0; index < ARRAY_SIZE(arguments.words); index++) {
		if (arguments.words[index] - OLD_DATA_AREA < DATA_AREA_SIZE ||
		    arguments.words[index] - NEW_DATA_AREA < DATA_AREA_SIZE)
			return true;
	}
	return false;
}

/* A reproducer makes all its calls through syscall(), so only the return address tells them apart.
 */
static u32 place_of(const struct pt_regs *registers, long number)
{
	const bool is_indirect = baton_program.framework == BATON_SYZKALLER && number != __NR_futex;
	const u64 caller = is_indirect ? baton_word_at(registers->sp) : 0;

	return baton_mix(baton_mix(baton_mix(registers->ip, registers->sp), number), caller);
}

/* Unless the calls that the task would have made are known to be nothing new, they are a loss. */
static void retire(struct baton_task *slot, bool would_only_repeat)
{
	if (!slot->is_retired && !would_only_repeat)
		WRITE_ONCE(baton_mailbox->findings.is_cut_early, true);
	slot->is_retired = true;
}

static void count_syscall(struct baton_task *slot, const struct pt_regs *registers, long number)
{
	unsigned int count;

	if (!is_past_set_up() && baton_program.framework == BATON_SYZKALLER &&
	    uses_data_area(registers, number))
		WRITE_ONCE(baton_mailbox->findings.is_past_set_up, true);

	/* A task that is about to exit need not be retired. */
	count = is_past_set_up() ? slot->syscalls_after_set_up
				 : slot->syscalls / SET_UP_CALLS_PER_CALL;
	if (baton_program.syscalls && count >= baton_program.syscalls && number != __NR_exit &&
	    number != __NR_exit_group)
		retire(slot, false);

	if (baton_program.looks_for_rounds && is_past_set_up() && !slot->is_retired &&
	    !READ_ONCE(has_retired) && slot->thread.stage == BATON_STAGE_CONTROLLED)
		baton_add_to_call_history(slot - baton_tasks, place_of(registers, number),
					  slot->syscalls_after_set_up);

	if (is_past_set_up())
		slot->syscalls_after_set_up++;
	else
		baton_count(set_up_calls);
	WRITE_ONCE(slot->syscalls, slot->syscalls + 1);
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

/* Each lap of a reproducer's loop makes the same calls. Any other loop may end, and more follow. */
static bool are_laps_alike(void)
{
	return baton_program.framework == BATON_SYZKALLER && !baton_program.starts_at_thread;
}

bool baton_allows_syscall(struct baton_task *slot, struct pt_regs *registers, long number)
{
	if (begins_next_round(slot, registers, number)) {
		baton_count(laps);
		if (++slot->rounds == baton_program.laps)
			retire(slot, are_laps_alike());
	}

	count_syscall(slot, registers, number);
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

bool baton_are_all_tasks_at_rest(void)
{
	u64 activity = 0;

	return classify_tasks(&activity) == REST_ALL;
}

/* The tasks still close their files and unmap their memory under control, and in a fixed order. */
static void cut(enum baton_cut kind)
{
	const bool is_still = baton_hold_still(&baton_the_run);

	is_cut = true;
	baton_mailbox->findings.calls_for_two_rounds = baton_calls_for_two_rounds();
	rcu_read_lock();
	baton_mailbox->findings.cut = baton_root_is_gone() ? BATON_CUT_LEFTOVERS : kind;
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

/* A task that waits for another task is chosen only if all do. */
static u64 find_blocked_function(void)
{
	u64 function = 0;

	rcu_read_lock();
	for_each_task_slot(slot)
	{
		struct task_struct *task = READ_ONCE(slot->thread.task);
		const unsigned long number = task ? task_pt_regs(task)->orig_ax : NR_syscalls;

		if (number < NR_syscalls && (!function || !is_wait(number)))
			function = (u64)sys_call_table[number];
	}
	rcu_read_unlock();
	return function;
}

bool baton_cut_idle_reproducer(void)
{
	if (baton_program.framework != BATON_SYZKALLER || is_cut)
		return false;

	baton_mailbox->findings.blocked_function = find_blocked_function();

	/* If a task has been retired, the others may only be waiting for that one. */
	cut(READ_ONCE(has_retired) ? BATON_CUT_ALL : BATON_CUT_SLEEPERS);
	return true;
}

static bool only_spin(void)
{
	return baton_holder_spins_alone() || sched_clock() - seen.since_ns >= SPIN_NS;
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

	if (rest == REST_NONE || (rest == REST_ALL ? baton_has_work_left(false) : !only_spin()))
		return;

	if (is_to_be_cut())
		cut(BATON_CUT_ALL);
	else if (rest == REST_ALL)
		baton_pass_far_sleep();
}
