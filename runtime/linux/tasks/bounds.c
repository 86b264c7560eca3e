// SPDX-License-Identifier: MIT OR GPL-2.0
#include "bounds.h"

#include <asm/unistd.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "../control/watcher.h"
#include "../executors/polling.h"
#include "call_history.h"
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

/* The first child of an LTP test is the test proper, which may still have its own set-up. */
void baton_note_spawn_for_bounds(const struct baton_task *parent, const struct task_struct *child)
{
	if (baton_program.starts_at_thread || !thread_group_leader((struct task_struct *)child) ||
	    (baton_program.framework == BATON_LTP && parent && parent->parent))
		WRITE_ONCE(baton_mailbox->findings.is_past_set_up, true);
}

static bool uses_data_area(const struct pt_regs *registers, long number)
{
	const unsigned long words[] = {registers->di,  registers->si, registers->dx,
				       registers->r10, registers->r8, registers->r9};

	/* The sandbox passes flags to unshare() and clone() that look like an address there. */
	if (number == __NR_unshare || number == __NR_mmap || baton_starts_a_task(number))
		return false;

	for (size_t index = 0; index < ARRAY_SIZE(words); index++) {
		if (words[index] - OLD_DATA_AREA < DATA_AREA_SIZE ||
		    words[index] - NEW_DATA_AREA < DATA_AREA_SIZE)
			return true;
	}
	return false;
}

/* A reproducer makes all its calls through syscall(), so only the return address tells them apart.
 */
static u32 place_of(const struct pt_regs *registers, long number)
{
	u64 caller = 0;

	if (baton_program.framework == BATON_SYZKALLER && number != __NR_futex) {
		struct baton_thread *muted = baton_begin_mute();

		if (copy_from_user_nofault(&caller, (void __user *)registers->sp, sizeof(caller)))
			caller = 0;
		baton_end_mute(muted);
	}
	return baton_mix(baton_mix(baton_mix(registers->ip, registers->sp), number), caller);
}

static void count_syscall(struct baton_task *slot, const struct pt_regs *registers, long number)
{
	u32 *is_past_set_up = &baton_mailbox->findings.is_past_set_up;

	if (baton_program.framework == BATON_SYZKALLER && uses_data_area(registers, number))
		WRITE_ONCE(*is_past_set_up, true);

	/* A task that is about to exit need not be retired. */
	if (number != __NR_exit && number != __NR_exit_group && baton_program.syscalls) {
		const unsigned int count = READ_ONCE(*is_past_set_up)
						   ? slot->syscalls_after_set_up
						   : slot->syscalls / SET_UP_CALLS_PER_CALL;

		slot->is_retired |= count >= baton_program.syscalls;
	}

	if (READ_ONCE(*is_past_set_up) && !slot->is_retired && !READ_ONCE(has_retired) &&
	    slot->thread.stage == BATON_STAGE_CONTROLLED)
		baton_add_to_call_history(slot - baton_tasks, place_of(registers, number),
					  slot->syscalls_after_set_up);

	slot->syscalls_after_set_up += READ_ONCE(*is_past_set_up);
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

bool baton_allows_syscall(struct baton_task *slot, struct pt_regs *registers, long number)
{
	if (begins_next_round(slot, registers, number)) {
		baton_count(laps);
		slot->is_retired |= ++slot->rounds == baton_program.laps;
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

/* The tasks still close their files and unmap their memory under control, and in a fixed order. */
static void cut(void)
{
	const bool is_still = baton_hold_still(&baton_the_run);

	is_cut = true;
	baton_mailbox->findings.calls_for_two_rounds = baton_calls_for_two_rounds();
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

bool baton_cut_idle_reproducer(void)
{
	if (baton_program.framework != BATON_SYZKALLER || is_cut)
		return false;

	cut();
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
		cut();
	else if (rest == REST_ALL)
		baton_end_far_sleep();
}
