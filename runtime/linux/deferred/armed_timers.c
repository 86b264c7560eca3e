// SPDX-License-Identifier: MIT OR GPL-2.0
#include "armed_timers.h"

#include <linux/hrtimer.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <trace/events/timer.h>

#include "../executors/sched_ext.h"
#include "../tasks/interruptions.h"
#include "../tasks/sleeps.h"
#include "../tasks/threads.h"
#include "ignored.h"

#define MAX_ARMED 64

/* A thread that has not armed a timer for this long is no longer polling. */
#define LONGEST_POLL_MS 1000

static void *armed[MAX_ARMED];
/* The function of each, until it has been counted. NULL for the time-out of a sleep. */
static const void *to_count[MAX_ARMED];
/* Whether it is due too late to matter to a sleeper. */
static bool is_far[MAX_ARMED];
/* The time that it was armed for, and when it is due by sched_clock(). */
static u64 length_ms[MAX_ARMED];
static u64 due_ms[MAX_ARMED];
static atomic_t armed_count;
static bool overflowed;

/* A timer that its own callback arms again is still the test's. */
static void *last_expired[NR_CPUS];

static u64 now_ms(void)
{
	return sched_clock() / NSEC_PER_MSEC;
}

static bool is_armed_by_test(void)
{
	const struct baton_thread *thread = this_cpu_read(baton_running);

	if (this_cpu_read(baton_interrupts))
		return false;
	return thread || baton_is_watched(current) || baton_thread_of(current);
}

static bool forget(void *timer)
{
	for (unsigned int index = 0; atomic_read(&armed_count) && index < MAX_ARMED; index++) {
		if (READ_ONCE(armed[index]) == timer &&
		    cmpxchg(&armed[index], timer, NULL) == timer) {
			atomic_dec(&armed_count);
			return true;
		}
	}
	return false;
}

static bool is_too_late(s64 left_ms)
{
	if (baton_program.is_one)
		return left_ms >= baton_program.far_ms;
	return READ_ONCE(baton_mailbox->interrupts_sleeps) && left_ms > BATON_LONGEST_SLEEP_MS;
}

static void note_pause(void)
{
	struct baton_thread *thread =
		this_cpu_read(baton_interrupts) ? NULL : baton_thread_of(current);

	if (!thread || !(READ_ONCE(current->__state) & TASK_INTERRUPTIBLE))
		return;

	WRITE_ONCE(thread->last_pause_ms, now_ms());
	if (!thread->first_pause_ms)
		WRITE_ONCE(thread->first_pause_ms, thread->last_pause_ms);
}

static void note(void *timer, const void *function, bool ends_sleep, s64 left_ms)
{
	const bool is_again = timer == last_expired[raw_smp_processor_id()];
	/* Any task in an uninterruptible sleep may be working for the test. */
	const bool is_pause = ends_sleep && (current->__state & TASK_IDLE) == TASK_UNINTERRUPTIBLE;

	if (ends_sleep)
		note_pause();
	if (!is_again && !is_pause && !is_armed_by_test())
		return;
	if (!ends_sleep && baton_ignores_function(function))
		return;

	forget(timer);
	for (unsigned int index = 0; index < MAX_ARMED; index++) {
		if (!READ_ONCE(armed[index]) && !cmpxchg(&armed[index], NULL, timer)) {
			WRITE_ONCE(to_count[index], ends_sleep ? NULL : function);
			WRITE_ONCE(is_far[index], !ends_sleep && is_too_late(left_ms));
			WRITE_ONCE(length_ms[index], max_t(s64, left_ms, 0));
			WRITE_ONCE(due_ms[index], now_ms() + length_ms[index]);
			atomic_inc(&armed_count);
			return;
		}
	}
	WRITE_ONCE(overflowed, true);
}

/* The wrappers mute their caller, so a traced one has armed its timer through some other call. */
static void count_if_unwrapped(const void *function)
{
	if (baton_traced() && !baton_ignores_function(function))
		baton_count_uncontrolled(function);
}

static void on_timer_start(void *data, struct timer_list *timer)
{
	const void *function = timer->function;

	count_if_unwrapped(function);
	if (function == delayed_work_timer_fn)
		function = container_of(timer, struct delayed_work, timer)->work.func;
	note(timer, function, object_is_on_stack(timer),
	     (long)(timer->expires - jiffies) * MSEC_PER_SEC / HZ);
}

/* The thread of the test's that is arming or cancelling a timer, if its sleeps are followed. */
static struct baton_thread *sleeper(void)
{
	struct baton_thread *thread = NULL;

	if ((baton_uses_sched_ext() || baton_program.is_one) && !this_cpu_read(baton_interrupts))
		thread = baton_thread_of(current);
	return thread && thread->stage > BATON_STAGE_STARTING ? thread : NULL;
}

static void on_hrtimer_start(void *data, struct hrtimer *timer, enum hrtimer_mode mode)
{
	const void *function = ACCESS_PRIVATE(timer, function);
	struct baton_thread *thread = baton_is_end_of_sleep(function) ? sleeper() : NULL;

	count_if_unwrapped(function);
	if (!thread || baton_note_sleep(thread, timer, mode))
		note(timer, function, object_is_on_stack(timer),
		     ktime_to_ms(hrtimer_get_softexpires(timer) - hrtimer_cb_get_time(timer)));
}

static void note_removal(void *timer)
{
	last_expired[raw_smp_processor_id()] = forget(timer) ? timer : NULL;
}

static void on_timer_cancel(void *data, struct timer_list *timer)
{
	note_removal(timer);
}

static void on_hrtimer_cancel(void *data, struct hrtimer *timer)
{
	struct baton_thread *thread = sleeper();

	if (thread)
		baton_forget_sleep(thread, timer);
	note_removal(timer);
}

/* In some versions an hrtimer is cancelled before it expires, as far as the tracepoints tell. */
static void on_expiry(void *data, void *timer)
{
	void **last = &last_expired[raw_smp_processor_id()];

	*last = forget(timer) || timer == *last ? timer : NULL;
}

bool baton_has_armed_timers(bool with_far_ones)
{
	for (unsigned int index = 0; atomic_read(&armed_count) && index < MAX_ARMED; index++) {
		if (READ_ONCE(armed[index]) && (with_far_ones || !READ_ONCE(is_far[index])))
			return true;
	}
	return READ_ONCE(overflowed);
}

struct baton_timer_wait baton_next_armed_timer(void)
{
	const u64 now = now_ms();
	struct baton_timer_wait next = {0};

	for (unsigned int index = 0; atomic_read(&armed_count) && index < MAX_ARMED; index++) {
		const u64 left_ms = max(READ_ONCE(due_ms[index]), now + 1) - now;

		if (READ_ONCE(armed[index]) && !READ_ONCE(is_far[index]) &&
		    (!next.left_ms || left_ms < next.left_ms))
			next = (struct baton_timer_wait){READ_ONCE(length_ms[index]), left_ms};
	}
	return next;
}

u64 baton_time_spent_polling_ms(void)
{
	const u64 now = now_ms();
	u64 longest = 0;

	for (struct baton_thread *thread = baton_next_thread(NULL); thread;
	     thread = baton_next_thread(thread)) {
		const u64 first = READ_ONCE(thread->first_pause_ms);
		const u64 last = READ_ONCE(thread->last_pause_ms);

		if (first && last > first && last + LONGEST_POLL_MS > now)
			longest = max(longest, last - first);
	}
	return longest;
}

void baton_count_armed_timers(void)
{
	for (unsigned int index = 0; atomic_read(&armed_count) && index < MAX_ARMED; index++) {
		const void *function = xchg(&to_count[index], NULL);

		if (function && READ_ONCE(armed[index])) {
			baton_count(pending_timers);
			baton_mailbox->findings.pending_function = (u64)function;
		}
	}
}

void baton_forget_armed_timers(void)
{
	for (unsigned int index = 0; atomic_read(&armed_count) && index < MAX_ARMED; index++) {
		void *timer = READ_ONCE(armed[index]);

		if (timer)
			forget(timer);
	}
	WRITE_ONCE(overflowed, false);
}

int __init baton_track_timers(void)
{
	return baton_register_for_any_version(timer_start, on_timer_start) ?:
	       register_trace_timer_cancel(on_timer_cancel, NULL) ?:
	       baton_register_for_any_version(hrtimer_start, on_hrtimer_start) ?:
	       register_trace_hrtimer_cancel(on_hrtimer_cancel, NULL) ?:
	       baton_register_decline_probe(on_hrtimer_cancel) ?:
	       baton_register_for_any_version(hrtimer_expire_entry, on_expiry);
}
