// SPDX-License-Identifier: MIT OR GPL-2.0
#include "sleeps.h"
#include "../hooks/stacks.h"
#include "../sync/fairness.h"
#include "../sync/waits.h"
#include "clock.h"

#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

static void sleep_until(struct thread *self, uint64_t deadline)
{
	const struct wait wait = {
		.kind = BATON_FOR_TIME, .deadline = deadline, .cancellable = true};

	baton_test_cancel(self);
	if (deadline <= baton_now) {
		baton_yield(self);
		return;
	}

	baton_flush_calls(self);
	baton_check_fairness(self, true);
	while (baton_sleep(self, wait))
		baton_test_cancel(self);
}

int baton_sleep_for(struct thread *self, const struct timespec *span)
{
	if (!is_valid_time(span) || span->tv_sec < 0) {
		errno = EINVAL;
		return -1;
	}

	sleep_until(self, baton_deadline_in(span));
	return 0;
}

INTERPOSE int nanosleep(const struct timespec *span, struct timespec *left)
{
	CONTROLLED(self);

	return self ? baton_sleep_for(self, span) : REAL(nanosleep)(span, left);
}

INTERPOSE int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
			      struct timespec *left)
{
	CONTROLLED(self);

	if (!self || !is_valid_time(time) || time->tv_sec < 0)
		return REAL(clock_nanosleep)(clock, flags, time, left);

	sleep_until(self, flags & TIMER_ABSTIME ? baton_deadline_at(clock, time)
						: baton_deadline_in(time));
	return 0;
}

INTERPOSE int usleep(useconds_t microseconds)
{
	CONTROLLED(self);

	if (!self)
		return REAL(usleep)(microseconds);

	sleep_until(self, baton_now + microseconds * NS_PER_US);
	return 0;
}

INTERPOSE unsigned int sleep(unsigned int seconds)
{
	CONTROLLED(self);

	if (!self)
		return REAL(sleep)(seconds);

	sleep_until(self, baton_now + seconds * NS_PER_SECOND);
	return 0;
}

INTERPOSE int sched_yield(void)
{
	CONTROLLED(self);

	if (!self)
		return REAL(sched_yield)();

	baton_yield(self);
	return 0;
}

INTERPOSE int clock_gettime(clockid_t clock, struct timespec *time)
{
	CONTROLLED(self);
	const int result = REAL(clock_gettime)(clock, time);

	if (self && !result)
		*time = baton_read_clock(self, clock);
	return result;
}

INTERPOSE int timespec_get(struct timespec *time, int base)
{
	CONTROLLED(self);
	const int result = REAL(timespec_get)(time, base);

	if (self && result == TIME_UTC)
		*time = baton_read_clock(self, CLOCK_REALTIME);
	return result;
}

INTERPOSE int gettimeofday(struct timeval *time, void *zone)
{
	CONTROLLED(self);
	const int result = REAL(gettimeofday)(time, zone);

	if (self && !result) {
		const struct timespec now = baton_read_clock(self, CLOCK_REALTIME);

		TIMESPEC_TO_TIMEVAL(time, &now);
	}
	return result;
}

INTERPOSE time_t time(time_t *copy)
{
	CONTROLLED(self);
	const time_t seconds =
		self ? baton_read_clock(self, CLOCK_REALTIME).tv_sec : REAL(time)(NULL);

	if (copy)
		*copy = seconds;
	return seconds;
}

INTERPOSE clock_t clock(void)
{
	CONTROLLED(self);
	struct timespec used;

	if (!self)
		return REAL(clock)();

	used = baton_read_clock(self, CLOCK_PROCESS_CPUTIME_ID);
	return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (long)(NS_PER_SECOND / CLOCKS_PER_SEC);
}
