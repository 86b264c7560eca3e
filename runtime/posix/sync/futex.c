// SPDX-License-Identifier: MIT OR GPL-2.0
#include "futex.h"
#include "../hooks/access.h"
#include "../hooks/addresses.h"
#include "../signals/handlers.h"
#include "../time/clock.h"
#include "waits.h"

#include <limits.h>
#include <linux/futex.h>

struct futex_call {
	uint32_t *word;
	int operation;
	uint32_t value;
	/* For a requeue it is a count. */
	const struct timespec *time;
	uint32_t *second_word;
	uint32_t third_value;
};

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
		return -EINVAL;

	baton_sync_point(self, BATON_WAIT, 0, call->word, sizeof(*call->word));
	baton_access(self, call->word, sizeof(*call->word), BATON_READ,
		     BATON_ATOMIC | BATON_ANNOUNCED);
	if (*call->word != call->value)
		return -EAGAIN;
	if (!baton_sleep(self, wait))
		return -ETIMEDOUT;
	if (baton_was_interrupted(self, deadline == NEVER))
		return -EINTR;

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

	if (baton_mailbox->status.outside & (BATON_OUTSIDE_CHILD | BATON_OUTSIDE_THREAD))
		baton_syscall(SYS_futex, (long)call->word,
			      FUTEX_WAKE | (call->operation & FUTEX_PRIVATE_FLAG), most, 0);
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
		waiter->wait.object = (const void *)baton_trace_address(call->second_word);
		moved++;
	}
	return woken + moved;
}

/* libc wakes at the end of each one-time initialisation, whether or not anybody waits. */
static bool is_idle_wake_of_libc(const struct thread *self, const struct futex_call *call)
{
	for_each_thread(thread) {
		if (thread->wait.kind == BATON_FOR_FUTEX &&
		    (uintptr_t)thread->wait.object == baton_trace_address(call->word))
			return false;
	}
	return self->for_libc && call->value == INT_MAX && (call->operation & FUTEX_PRIVATE_FLAG) &&
	       !(baton_mailbox->status.outside & BATON_OUTSIDE_THREAD);
}

long baton_futex(struct thread *self, const struct syscall *syscall)
{
	const long *arguments = syscall->arguments;
	const struct futex_call call = {
		(uint32_t *)arguments[0], (int)arguments[1],
		(uint32_t)arguments[2],	  (const struct timespec *)arguments[3],
		(uint32_t *)arguments[4], (uint32_t)arguments[5],
	};
	const int command = call.operation & FUTEX_CMD_MASK;
	const clockid_t clock =
		call.operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;

	switch (command) {
	case FUTEX_WAIT:
		return wait_on_futex(self, &call, FUTEX_BITSET_MATCH_ANY,
				     baton_deadline_in(call.time));
	case FUTEX_WAIT_BITSET:
		return wait_on_futex(self, &call, call.third_value,
				     call.time ? baton_deadline_at(clock, call.time) : NEVER);
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
		if (is_idle_wake_of_libc(self, &call))
			return 0;

		baton_sync_point(self, BATON_NOTIFY, 0, call.word, 0);
		return wake_waiters(self, &call,
				    command == FUTEX_WAKE ? FUTEX_BITSET_MATCH_ANY
							  : call.third_value);
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
		baton_sync_point(self, BATON_NOTIFY, 0, call.word, 0);
		if (command == FUTEX_CMP_REQUEUE && *call.word != call.third_value)
			return -EAGAIN;
		return requeue_waiters(self, &call);
	default:
		return baton_perform_unmodelled(self, syscall);
	}
}
