// SPDX-License-Identifier: MIT OR GPL-2.0
/* syscall(), through which programs and libstdc++ reach futexes and a few other calls. */
#include "../hooks/access.h"
#include "../io/random.h"
#include "../time/clock.h"
#include "../time/sleeps.h"
#include "fairness.h"
#include "waits.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_ARGUMENTS 6

struct futex_call {
	uint32_t *word;
	int operation;
	uint32_t value;
	/* For a requeue it is a count. */
	const struct timespec *time;
	uint32_t *second_word;
	uint32_t third_value;
};

static long fail_with(int error)
{
	errno = error;
	return -1;
}

static long wait_on_futex(struct thread *self, const struct futex_call *call, uint32_t bits,
			  uint64_t deadline)
{
	const struct wait wait = {
		.kind = BATON_FOR_FUTEX,
		.object = call->word,
		.deadline = deadline,
		.futex_bits = bits,
	};

	if (!bits || (call->time && (!is_valid_time(call->time) || call->time->tv_sec < 0)))
		return fail_with(EINVAL);

	baton_sync_point(self, BATON_WAIT, 0, call->word, sizeof(*call->word));
	baton_access(self, call->word, sizeof(*call->word), BATON_READ, BATON_ATOMIC);
	if (*call->word != call->value)
		return fail_with(EAGAIN);
	if (!baton_sleep(self, wait))
		return fail_with(ETIMEDOUT);

	baton_order(self, BATON_ACQUIRES, call->word);
	return 0;
}

/* The kernel wakes one even when asked for none. */
static long wake_waiters(struct thread *self, const struct futex_call *call, uint32_t bits)
{
	const struct wait like = {
		.kind = BATON_FOR_FUTEX, .object = call->word, .futex_bits = bits};
	const int most = (int)call->value;
	struct thread *waiter;
	long woken = 0;

	baton_order(self, BATON_RELEASES, call->word);
	while ((!woken || woken < most) &&
	       (waiter = baton_next_waiter(self, &like, !woken && most < BATON_MAX_CONTEXTS))) {
		baton_wake(self, waiter, BATON_BY_CONTEXT);
		woken++;
	}

	if (baton_mailbox->status.outside & BATON_OUTSIDE_CHILD)
		baton_syscall(SYS_futex, (long)call->word, FUTEX_WAKE, most, 0);
	return woken;
}

static long requeue_waiters(struct thread *self, const struct futex_call *call)
{
	const struct wait like = {
		.kind = BATON_FOR_FUTEX,
		.object = call->word,
		.futex_bits = FUTEX_BITSET_MATCH_ANY,
	};
	const long woken = call->value ? wake_waiters(self, call, like.futex_bits) : 0;
	struct thread *waiter;
	long moved = 0;

	while (moved < (int)(uintptr_t)call->time && call->second_word != call->word &&
	       (waiter = baton_next_waiter(self, &like, false))) {
		waiter->wait.object = call->second_word;
		moved++;
	}
	return woken + moved;
}

/* Returns false for an operation that Baton does not know. */
static bool call_futex(struct thread *self, const struct futex_call *call, long *result)
{
	const int command = call->operation & FUTEX_CMD_MASK;
	const clockid_t clock =
		call->operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;

	switch (command) {
	case FUTEX_WAIT:
		*result = wait_on_futex(self, call, FUTEX_BITSET_MATCH_ANY,
					baton_deadline_in(call->time));
		return true;
	case FUTEX_WAIT_BITSET:
		*result = wait_on_futex(self, call, call->third_value,
					call->time ? baton_deadline_at(clock, call->time) : NEVER);
		return true;
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
		baton_sync_point(self, BATON_NOTIFY, 0, call->word, 0);
		*result = wake_waiters(self, call,
				       command == FUTEX_WAKE ? FUTEX_BITSET_MATCH_ANY
							     : call->third_value);
		return true;
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
		baton_sync_point(self, BATON_NOTIFY, 0, call->word, 0);
		if (command == FUTEX_CMP_REQUEUE && *call->word != call->third_value)
			*result = fail_with(EAGAIN);
		else
			*result = requeue_waiters(self, call);
		return true;
	default:
		baton_note_outside(BATON_OUTSIDE_FUTEX);
		return false;
	}
}

static bool call_virtually(struct thread *self, long number, const long *arguments, long *result)
{
	const struct futex_call futex = {
		(uint32_t *)arguments[0], (int)arguments[1],
		(uint32_t)arguments[2],	  (const struct timespec *)arguments[3],
		(uint32_t *)arguments[4], (uint32_t)arguments[5],
	};

	*result = 0;
	switch (number) {
	case SYS_futex:
		return call_futex(self, &futex, result);
	case SYS_sched_yield:
		baton_yield(self);
		return true;
	case SYS_nanosleep:
		*result = baton_sleep_for(self, (const struct timespec *)arguments[0]);
		return true;
	case SYS_clock_gettime:
		*(struct timespec *)arguments[1] = baton_read_clock(self, (clockid_t)arguments[0]);
		return true;
	case SYS_getrandom:
		baton_fill_randomly((void *)arguments[0], arguments[1]);
		*result = arguments[1];
		return true;
	default:
		return false;
	}
}

INTERPOSE long syscall(long number, ...)
{
	CONTROLLED(self);
	long arguments[MAX_ARGUMENTS];
	va_list list;
	long result;

	va_start(list, number);
	for (int index = 0; index < MAX_ARGUMENTS; index++)
		arguments[index] = va_arg(list, long);
	va_end(list);

	if (self && call_virtually(self, number, arguments, &result))
		return result;

	return REAL(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3],
			     arguments[4], arguments[5]);
}
