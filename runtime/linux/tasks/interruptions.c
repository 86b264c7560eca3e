// SPDX-License-Identifier: MIT OR GPL-2.0
#include "interruptions.h"

#include <linux/sched/clock.h>
#include <linux/sched/signal.h>

#include "../control/watcher.h"
#include "idle_time.h"
#include "threads.h"

#define SETTLING_NS (NSEC_PER_MSEC / 2)
#define LONGEST_PHASE_NS (2 * NSEC_PER_SEC)

/* A periodic timer would never end. A protocol's handshake takes a few. */
#define MOST_AWAITED_TIMERS 4

static struct {
	const struct task_struct *task;
	unsigned long switches;
	u64 since_ns;
	/* The latest of the timers that this sleep has waited for, and their number. */
	u64 timer_due_ns;
	unsigned int timers;
} seen;

static bool can_be_interrupted(const struct task_struct *task)
{
	return task && (READ_ONCE(task->__state) & TASK_INTERRUPTIBLE);
}

void baton_note_sleeper(const struct task_struct *task)
{
	if (READ_ONCE(baton_mailbox->interrupts_sleeps) && can_be_interrupted(task) &&
	    (baton_is_watched(task) || baton_thread_of(task)))
		baton_alert_watcher();
}

/* The first of the test's threads that is in an interruptible sleep, unless another can run. */
static struct task_struct *find_sleeper(void)
{
	struct task_struct *sleeper = baton_watched_task();

	if (sleeper)
		return can_be_interrupted(sleeper) ? sleeper : NULL;

	for_each_thread_slot(thread)
	{
		struct task_struct *task = READ_ONCE(thread->task);
		const enum baton_stage stage = READ_ONCE(thread->stage);

		if (!task || stage == BATON_STAGE_IDLE)
			continue;
		if (stage != BATON_STAGE_CONTROLLED && task_is_running(task))
			return NULL;
		if (!sleeper && can_be_interrupted(task) &&
		    (stage == BATON_STAGE_UNCONTROLLED ||
		     (stage == BATON_STAGE_CONTROLLED &&
		      READ_ONCE(thread->context->state) == BATON_BLOCKED)))
			sleeper = task;
	}
	return sleeper;
}

/* A timer that is a context may end the sleep, so it fires first. */
static bool awaits_timer(void)
{
	const u64 due_ns = baton_is_racing() ? baton_next_timer_due_ns() : U64_MAX;

	if (due_ns == U64_MAX ||
	    (due_ns != seen.timer_due_ns && seen.timers++ >= MOST_AWAITED_TIMERS))
		return false;

	seen.timer_due_ns = due_ns;
	baton_skip_to(due_ns);
	return true;
}

static bool would_sleep_for_ever(u64 slept_ns)
{
	const bool is_long = slept_ns > BATON_LONGEST_SLEEP_MS * NSEC_PER_MSEC;

	if (slept_ns < SETTLING_NS)
		return false;
	if (!baton_has_work_left(false))
		return true;
	if (!baton_the_run.plan || baton_the_run.plan->policy == BATON_POLICY_UNCONTROLLED)
		return is_long;
	return READ_ONCE(baton_the_run.holder) == BATON_NO_CONTEXT && !awaits_timer() && is_long;
}

/* The set-up, the threads and the end each have their time, so a slow mount costs the race none. */
static bool is_overdue(void)
{
	static u32 request;
	static u32 timed_phase;
	static u64 since_ns;
	const u32 phase = READ_ONCE(baton_mailbox->phase);
	const u32 latest = READ_ONCE(baton_mailbox->request);

	if (latest != request || phase != timed_phase || phase < BATON_PHASE_SETUP ||
	    phase > BATON_PHASE_END) {
		request = latest;
		timed_phase = phase;
		since_ns = sched_clock();
	}
	return sched_clock() - since_ns > LONGEST_PHASE_NS;
}

static void interrupt_if_possible(struct task_struct *task)
{
	if (task && (task_is_running(task) || can_be_interrupted(task))) {
		baton_count(interrupted_sleeps);
		send_sig(BATON_INTERRUPT_SIGNAL, task, 1);
	}
}

static void interrupt_all(void)
{
	interrupt_if_possible(baton_watched_task());

	for_each_thread_slot(thread)
	{
		const enum baton_stage stage = READ_ONCE(thread->stage);

		if (stage == BATON_STAGE_UNCONTROLLED || stage == BATON_STAGE_CONTROLLED)
			interrupt_if_possible(READ_ONCE(thread->task));
	}
}

bool baton_interrupt_sleep(void)
{
	struct task_struct *sleeper;

	if (!READ_ONCE(baton_mailbox->interrupts_sleeps))
		return false;

	rcu_read_lock();
	if (is_overdue())
		interrupt_all();

	sleeper = find_sleeper();
	if (sleeper && (sleeper != seen.task || sleeper->nvcsw != seen.switches)) {
		seen.switches = sleeper->nvcsw;
		seen.since_ns = sched_clock();
		seen.timers = 0;
	} else if (sleeper && would_sleep_for_ever(sched_clock() - seen.since_ns)) {
		baton_count(interrupted_sleeps);
		send_sig(BATON_INTERRUPT_SIGNAL, sleeper, 1);
		sleeper = NULL;
	}
	seen.task = sleeper;
	rcu_read_unlock();

	return sleeper;
}
