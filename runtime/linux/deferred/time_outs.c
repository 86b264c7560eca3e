// SPDX-License-Identifier: MIT OR GPL-2.0
#include "time_outs.h"

#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/timer.h>

#include "../executors/sched_ext.h"
#include "armed_timers.h"
#include "driver_threads.h"
#include "hrtimers.h"
#include "ignored.h"
#include "timers.h"

typeof(schedule_hrtimeout_range) __real_schedule_hrtimeout_range;

/* A loop that polls would use up the run's contexts. Its first time-outs stand for the rest. */
#define MAX_TIME_OUTS 8

/* The calls that have led to a time-out in this run, as a filter on their hashes. */
#define PATH_BITS 4096
static DECLARE_BITMAP(known_paths, PATH_BITS);
static unsigned int time_out_count;

void baton_reset_time_outs(void)
{
	if (time_out_count)
		bitmap_zero(known_paths, PATH_BITS);
	time_out_count = 0;
}

struct sleeper {
	struct timer_list timer;
	struct task_struct *task;
	bool has_timed_out;
};

static void time_out(struct timer_list *timer)
{
	struct sleeper *sleeper = container_of(timer, struct sleeper, timer);

	WRITE_ONCE(sleeper->has_timed_out, true);
	wake_up_process(sleeper->task);
}

/* The innermost function of a module that the context is in, for the result to name, or NULL. */
static const void *waiter_of(const struct baton_thread *thread)
{
	const struct baton_names *names = &thread->context->names;

	for (unsigned int depth = names->depth; depth > 0; depth--) {
		if (baton_is_in_module((void *)names->frames[depth].function))
			return (void *)names->frames[depth].function;
	}
	return NULL;
}

static bool is_ordered(const struct baton_thread *thread, u64 length_ns)
{
	const bool is_kthread = thread && thread->context->deferral.kind == BATON_KERNEL_THREAD;
	bool is_first;
	u64 path;

	if (is_kthread && (!baton_is_thread_of_driver(current) || baton_was_polling(current)))
		return false;
	if (!thread || thread->sleeps_in_real_time ||
	    !baton_may_fire_early(waiter_of(thread), length_ns))
		return false;

	/* A kernel thread that polls would never go idle, so only its first period is ordered. */
	path = thread->context->names.frames[thread->context->names.depth].path;
	is_first = !__test_and_set_bit(path % PATH_BITS, known_paths);
	if (!is_first && (is_kthread || time_out_count >= MAX_TIME_OUTS))
		return false;

	time_out_count++;
	return true;
}

/* The caller has set its state. Returns the ticks that are left, as schedule_timeout() does. */
static long sleep_for_ticks(long ticks, unsigned long pc)
{
	struct sleeper sleeper = {.task = current};
	const unsigned long expires = jiffies + ticks;

	timer_setup_on_stack(&sleeper.timer, time_out, 0);
	baton_arm_timer(&sleeper.timer, expires, pc);
	schedule();
	baton_cancel_timer(&sleeper.timer, pc);

	return READ_ONCE(sleeper.has_timed_out) ? 0 : max_t(long, expires - jiffies, 1);
}

BATON_WRAP(long, schedule_timeout, long ticks)
{
	if (ticks > 0 && ticks <= INT_MAX && is_ordered(baton_traced(), jiffies64_to_nsecs(ticks)))
		return sleep_for_ticks(ticks, _RET_IP_);
	return __real_schedule_timeout(ticks);
}

/* The sleeps of a program's system calls, and all such under sched_ext, go by tasks/sleeps.h. */
static bool follows_system_calls(void)
{
	return !baton_uses_sched_ext() && !baton_program.is_one;
}

static bool is_sleeper_ordered(struct hrtimer_sleeper *sleeper, enum hrtimer_mode mode)
{
	const ktime_t start = mode & HRTIMER_MODE_REL ? 0 : hrtimer_cb_get_time(&sleeper->timer);

	return is_ordered(baton_traced(),
			  max_t(s64, hrtimer_get_softexpires(&sleeper->timer) - start, 0));
}

struct precise_sleep {
	ktime_t end;
	u64 slack_ns;
	enum hrtimer_mode mode;
	clockid_t clock;
	/* The task's state during the sleep, or 0 if the caller has set it. */
	unsigned int state;
};

enum sleep_result {
	NOT_ORDERED,
	WOKEN,
	TIMED_OUT
};

/* After a wake-up, a relative `end` is the time that is left. */
static enum sleep_result sleep_precisely(struct precise_sleep *sleep, unsigned long pc)
{
	struct baton_thread *thread = baton_traced();
	struct hrtimer_sleeper sleeper;

	if (!thread)
		return NOT_ORDERED;

	baton_mute(thread);
	baton_set_up_sleeper(&sleeper, sleep->clock, sleep->mode);
	hrtimer_set_expires_range_ns(&sleeper.timer, sleep->end, sleep->slack_ns);
	baton_unmute(thread);
	if (!is_sleeper_ordered(&sleeper, sleep->mode)) {
		destroy_hrtimer_on_stack(&sleeper.timer);
		return NOT_ORDERED;
	}

	if (sleep->state)
		set_current_state(sleep->state);
	baton_start_hrtimer(&sleeper.timer, sleep->mode, pc);
	if (READ_ONCE(sleeper.task))
		schedule();
	__set_current_state(TASK_RUNNING);
	baton_cancel_hrtimer(&sleeper.timer, pc);

	if (sleep->mode & HRTIMER_MODE_REL)
		sleep->end = max_t(s64, hrtimer_expires_remaining(&sleeper.timer), 1);
	destroy_hrtimer_on_stack(&sleeper.timer);
	return sleeper.task ? WOKEN : TIMED_OUT;
}

/* One of the wrapped functions may call another, which must not decide anew. */
static bool set_real_time(bool now)
{
	struct baton_thread *thread = baton_traced();

	return thread && xchg(&thread->sleeps_in_real_time, now);
}

BATON_WRAP(void, usleep_range_state, unsigned long min, unsigned long max, unsigned int state)
{
	struct precise_sleep sleep = {min * NSEC_PER_USEC, 0, HRTIMER_MODE_REL, CLOCK_MONOTONIC,
				      state};

	if (sleep_precisely(&sleep, _RET_IP_) != TIMED_OUT) {
		const bool before = set_real_time(true);

		__real_usleep_range_state(min, max, state);
		set_real_time(before);
	}
}

/* That of nanosleep(). The real function deals with a signal. */
BATON_WRAP(long, hrtimer_nanosleep, ktime_t end, const enum hrtimer_mode mode,
	   const clockid_t clock)
{
	struct precise_sleep sleep = {end, 0, mode, clock, TASK_INTERRUPTIBLE};

	if (follows_system_calls() && sleep_precisely(&sleep, _RET_IP_) == TIMED_OUT)
		return 0;
	return __real_hrtimer_nanosleep(sleep.end, mode, clock);
}

/* A module's sleep is ordered under any executor. */
static int schedule_precisely(ktime_t *end, u64 slack_ns, enum hrtimer_mode mode, unsigned long pc)
{
	struct precise_sleep sleep = {end ? *end : 0, slack_ns, mode, CLOCK_MONOTONIC};
	enum sleep_result result = NOT_ORDERED;
	bool before;
	int error;

	if (sleep.end && (follows_system_calls() || baton_is_in_module((void *)pc)))
		result = sleep_precisely(&sleep, pc);
	if (result != NOT_ORDERED)
		return result == TIMED_OUT ? 0 : -EINTR;

	before = set_real_time(true);
	error = __real_schedule_hrtimeout_range(end, slack_ns, mode);
	set_real_time(before);
	return error;
}

/* That of poll(), select() and epoll. */
BATON_WRAP(int, schedule_hrtimeout_range, ktime_t *end, u64 slack, const enum hrtimer_mode mode)
{
	return schedule_precisely(end, slack, mode, _RET_IP_);
}

BATON_WRAP(int, schedule_hrtimeout, ktime_t *end, const enum hrtimer_mode mode)
{
	return schedule_precisely(end, 0, mode, _RET_IP_);
}

/* That of futexes and of wait_event_hrtimeout(). The caller cancels the timer. */
BATON_WRAP(void, hrtimer_sleeper_start_expires, struct hrtimer_sleeper *sleeper,
	   enum hrtimer_mode mode)
{
	if ((follows_system_calls() || baton_is_in_module((void *)_RET_IP_)) &&
	    is_sleeper_ordered(sleeper, mode))
		baton_start_hrtimer(&sleeper->timer, mode, _RET_IP_);
	else
		__real_hrtimer_sleeper_start_expires(sleeper, mode);
}
