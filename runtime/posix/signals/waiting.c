// SPDX-License-Identifier: MIT OR GPL-2.0
#include "waiting.h"
#include "../hooks/access.h"
#include "../sync/waits.h"
#include "../time/clock.h"

static bool await(struct thread *self, uint64_t deadline)
{
	baton_test_cancel(self);
	return baton_sleep(
		self,
		(struct wait){.kind = BATON_FOR_SIGNAL, .deadline = deadline, .cancellable = true});
}

/* A handler that runs before the call has begun does not end it. That is the race of pause(). */
static void begin_call(struct thread *self)
{
	baton_sync_point(self, BATON_WAIT, 0, NULL, 0);
	baton_take_signals(self);
	baton_forget_interruption(self);
}

long baton_suspend(struct thread *self, const struct syscall *call)
{
	const bool has_mask = call->number == SYS_rt_sigsuspend;
	uint64_t usual = 0;

	begin_call(self);
	if (has_mask) {
		baton_order(self, 0, SIGNALS);
		usual = baton_set_mask(self, *(const uint64_t *)call->arguments[0]);
	}

	while (!baton_was_interrupted(self, false))
		await(self, NEVER);

	if (has_mask)
		baton_set_mask(self, usual);
	return -EINTR;
}

long baton_await_signal(struct thread *self, const struct syscall *call)
{
	const uint64_t deadline = baton_deadline_in((const struct timespec *)call->arguments[2]);
	const struct timespec no_time = {0};
	struct syscall attempt = *call;
	uint64_t usual;
	long number;

	attempt.arguments[2] = (long)&no_time;
	begin_call(self);

	/* Some programs wait for a signal that they have not blocked. */
	usual = baton_set_mask(self, self->signals.blocked | *(const uint64_t *)call->arguments[0]);
	while ((number = baton_perform(&attempt)) == -EAGAIN && await(self, deadline)) {
		if (baton_was_interrupted(self, false)) {
			number = -EINTR;
			break;
		}
	}

	baton_set_mask(self, usual);
	baton_order(self, BATON_ACQUIRES, SIGNALS);
	return number;
}

long baton_list_pending(struct thread *self, const struct syscall *call)
{
	baton_call_point(self, call->number);
	baton_order(self, BATON_ACQUIRES, SIGNALS);
	return baton_perform(call);
}
