// SPDX-License-Identifier: MIT OR GPL-2.0
#include "timerfd.h"
#include "../io/descriptors.h"
#include "clock.h"

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#define MAX_TIMERS 256

struct timer {
	int descriptor;
	clockid_t clock;
	uint64_t deadline;
	uint64_t interval;
};

static struct timer timers[MAX_TIMERS];
static int timer_count;

static struct timer *timer_with(const struct thread *self, int descriptor)
{
	for (struct timer *timer = timers; self && timer < timers + timer_count; timer++) {
		if (timer->descriptor == descriptor)
			return timer;
	}
	return NULL;
}

void baton_forget_timer(int descriptor)
{
	struct timer *timer = timer_with(baton_this_thread, descriptor);

	if (timer)
		*timer = timers[--timer_count];
}

uint64_t baton_next_timer(void)
{
	uint64_t first = NEVER;

	for (const struct timer *timer = timers; timer < timers + timer_count; timer++)
		first = timer->deadline < first ? timer->deadline : first;
	return first;
}

void baton_fire_timers(struct thread *self)
{
	for (struct timer *timer = timers; timer < timers + timer_count; timer++) {
		uint64_t count = 1;

		if (timer->deadline > baton_now)
			continue;

		if (timer->interval)
			count += (baton_now - timer->deadline) / timer->interval;
		timer->deadline =
			timer->interval ? timer->deadline + count * timer->interval : NEVER;
		baton_syscall(SYS_write, timer->descriptor, (long)&count, sizeof(count), 0);
		baton_poll_waiters(self);
	}
}

INTERPOSE int timerfd_create(clockid_t clock, int flags)
{
	CONTROLLED(self);
	int descriptor;

	if (!self)
		return REAL(timerfd_create)(clock, flags);

	if (timer_count == MAX_TIMERS) {
		baton_note_outside(BATON_OUTSIDE_TIMER);
		return REAL(timerfd_create)(clock, flags);
	}

	/* The two kinds have the same flags. */
	descriptor = eventfd(0, flags);
	if (descriptor >= 0)
		timers[timer_count++] = (struct timer){descriptor, clock, NEVER, 0};
	return descriptor;
}

static void describe(const struct timer *timer, struct itimerspec *setting)
{
	const bool is_pending = timer->deadline != NEVER && timer->deadline > baton_now;

	setting->it_value = to_timespec(is_pending ? timer->deadline - baton_now : 0);
	setting->it_interval = to_timespec(timer->interval);
}

static void drop_expiries(const struct timer *timer)
{
	struct pollfd readable = {.fd = timer->descriptor, .events = POLLIN};
	uint64_t count;

	if (baton_syscall(SYS_poll, (long)&readable, 1, 0, 0) > 0)
		baton_syscall(SYS_read, timer->descriptor, (long)&count, sizeof(count), 0);
}

INTERPOSE int timerfd_settime(int descriptor, int flags, const struct itimerspec *setting,
			      struct itimerspec *old)
{
	CONTROLLED(self);
	const struct timespec *first = &setting->it_value;
	struct timer *timer;

	if (self)
		baton_before_send(self);

	timer = timer_with(self, descriptor);
	if (!timer || !is_valid_time(first) || !is_valid_time(&setting->it_interval))
		return REAL(timerfd_settime)(descriptor, flags, setting, old);

	if (old)
		describe(timer, old);
	drop_expiries(timer);

	timer->interval =
		setting->it_interval.tv_sec * NS_PER_SECOND + setting->it_interval.tv_nsec;
	if (!first->tv_sec && !first->tv_nsec)
		timer->deadline = NEVER;
	else if (flags & TFD_TIMER_ABSTIME)
		timer->deadline = baton_deadline_at(timer->clock, first);
	else
		timer->deadline = baton_deadline_in(first);

	baton_fire_timers(self);
	return 0;
}

INTERPOSE int timerfd_gettime(int descriptor, struct itimerspec *setting)
{
	CONTROLLED(self);
	const struct timer *timer = timer_with(self, descriptor);

	if (!timer)
		return REAL(timerfd_gettime)(descriptor, setting);

	describe(timer, setting);
	return 0;
}
