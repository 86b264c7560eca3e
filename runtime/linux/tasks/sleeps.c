// SPDX-License-Identifier: MIT OR GPL-2.0
#include "sleeps.h"

#include <linux/kallsyms.h>
#include <linux/sched/clock.h>
#include <linux/sched/task.h>

#include "../control/clock.h"
#include "threads.h"

#define FIRST_POLL_NS NSEC_PER_MSEC
#define LATER_POLL_NS (4 * NSEC_PER_MSEC)

/* Guards every thread's `sleep`. */
static DEFINE_RAW_SPINLOCK(sleeps_lock);

/* In whole milliseconds, so that the time between two readings of the clock does not show. */
static u64 virtual_now;
static u64 sleep_count;

#define for_each_sleeper(thread)                                            \
	for (struct baton_thread *thread = baton_next_thread(NULL); thread; \
	     thread = baton_next_thread(thread))                            \
		if (READ_ONCE(thread->sleep.timer))

void baton_reset_sleeps(void)
{
	virtual_now = 0;
	sleep_count = 0;
}

static struct baton_thread *first_sleeper(bool far)
{
	struct baton_thread *first = NULL;

	for_each_sleeper(thread)
	{
		const struct baton_sleep *sleep = &thread->sleep;

		if (sleep->is_far == far && (!first || sleep->deadline < first->sleep.deadline ||
					     (sleep->deadline == first->sleep.deadline &&
					      sleep->number < first->sleep.number)))
			first = thread;
	}
	return first;
}

bool baton_has_sleeps(bool far)
{
	return first_sleeper(far);
}

/* Nobody can run, or all who can have only been waiting for others since the last look. */
static bool nobody_is_held_back(struct baton_sleep *sleep)
{
	const u64 yields = READ_ONCE(baton_the_run.idle_yields) + 1;
	const bool all_spin = sleep->yields_seen && sleep->yields_seen != yields;

	sleep->yields_seen = yields;
	return all_spin || READ_ONCE(baton_the_run.holder) == BATON_NO_CONTEXT;
}

/* Does what the kernel's own callback does, with the sleeps locked. Returns whom to wake. */
static struct task_struct *expire(struct baton_thread *thread)
{
	struct hrtimer_sleeper *sleeper =
		container_of(thread->sleep.timer, struct hrtimer_sleeper, timer);
	struct task_struct *task = xchg(&sleeper->task, NULL);

	virtual_now = max(virtual_now, thread->sleep.deadline);
	WRITE_ONCE(thread->sleep.timer, NULL);
	return task ? get_task_struct(task) : NULL;
}

static void wake(struct task_struct *task)
{
	if (task) {
		wake_up_process(task);
		put_task_struct(task);
	}
}

enum hrtimer_restart baton_end_sleep(struct hrtimer *timer);
enum hrtimer_restart baton_end_sleep(struct hrtimer *timer)
{
	struct task_struct *task = NULL;
	unsigned long flags;
	u64 pause_ns = 0;

	raw_spin_lock_irqsave(&sleeps_lock, flags);
	for_each_sleeper(thread)
	{
		const bool is_first =
			thread->sleep.timer == timer && thread == first_sleeper(false);

		if (thread->sleep.timer != timer)
			continue;

		if (nobody_is_held_back(&thread->sleep) && is_first)
			task = expire(thread);
		else
			pause_ns = is_first ? FIRST_POLL_NS : LATER_POLL_NS;
	}
	raw_spin_unlock_irqrestore(&sleeps_lock, flags);

	wake(task);
	if (!pause_ns)
		return HRTIMER_NORESTART;

	hrtimer_set_expires(timer, hrtimer_cb_get_time(timer) + pause_ns);
	return HRTIMER_RESTART;
}

bool baton_note_sleep(struct baton_thread *thread, struct hrtimer *timer, enum hrtimer_mode mode)
{
	/* An absolute time was worked out before the task could have been stopped in this call. */
	const s64 delay_ns = mode & HRTIMER_MODE_REL ? 0 : sched_clock() - thread->syscall_ns;
	const s64 left_ns = hrtimer_get_softexpires(timer) - hrtimer_cb_get_time(timer);
	const u64 length = max_t(s64, left_ns / 1000 + delay_ns / 1000 + 500, 1000) / 1000;
	const bool is_far = baton_program.is_one && length >= baton_program.far_ms;
	unsigned long flags;

	raw_spin_lock_irqsave(&sleeps_lock, flags);
	thread->sleep = (struct baton_sleep){.timer = timer,
					     .deadline = virtual_now + length,
					     .due_ns = baton_now_ns() + max_t(s64, left_ns, 0),
					     .number = ++sleep_count,
					     .is_far = is_far};
	raw_spin_unlock_irqrestore(&sleeps_lock, flags);

	if (!is_far && thread->stage == BATON_STAGE_CONTROLLED &&
	    READ_ONCE(baton_mailbox->max_delay_ns) != BATON_ANY_DELAY) {
		ACCESS_PRIVATE(timer, function) = baton_end_sleep;
		baton_prevent_decline(timer);
	}
	return !is_far;
}

/* `timer` is NULL to forget any sleep, since the kernel's own callback may have ended it. */
void baton_forget_sleep(struct baton_thread *thread, const void *timer)
{
	unsigned long flags;

	if (!thread->sleep.timer || (timer && thread->sleep.timer != timer))
		return;

	raw_spin_lock_irqsave(&sleeps_lock, flags);
	WRITE_ONCE(thread->sleep.timer, NULL);
	raw_spin_unlock_irqrestore(&sleeps_lock, flags);
}

bool baton_is_followed_sleep(const void *timer)
{
	for_each_sleeper(thread)
	{
		if (thread->sleep.timer == timer)
			return true;
	}
	return false;
}

u64 baton_next_sleep_due_ns(bool far)
{
	const struct baton_thread *thread;
	unsigned long flags;
	u64 due_ns;

	raw_spin_lock_irqsave(&sleeps_lock, flags);
	thread = first_sleeper(far);
	due_ns = thread ? thread->sleep.due_ns : 0;
	raw_spin_unlock_irqrestore(&sleeps_lock, flags);
	return due_ns;
}

void baton_end_next_sleep(bool far)
{
	struct task_struct *task = NULL;
	struct baton_thread *thread;
	unsigned long flags;

	raw_spin_lock_irqsave(&sleeps_lock, flags);
	thread = first_sleeper(far);
	if (thread)
		task = expire(thread);
	raw_spin_unlock_irqrestore(&sleeps_lock, flags);

	wake(task);
}
