// SPDX-License-Identifier: MIT OR GPL-2.0
#include "waits.h"
#include "../children/deaths.h"
#include "../children/errands.h"
#include "../children/sharing.h"
#include "../hooks/access.h"
#include "../hooks/addresses.h"
#include "../signals/handlers.h"
#include "../time/clock.h"
#include "../time/timers.h"
#include "stalls.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#define HAND_OVER_NS (10 * NS_PER_US)

RUN_WIDE uint64_t baton_tickets;
RUN_WIDE uint64_t baton_delay_ns;
RUN_WIDE bool baton_has_been_spurious;

/* Other processes can wake the thread, and may need it for something without the baton. */
static void park_among_processes(struct thread *self)
{
	const struct timespec interval = to_timespec(WATCH_INTERVAL_NS);
	const bool watches = self == baton_watcher();

	if (baton_should_park(&self->context) && !__atomic_load_n(&self->errand, __ATOMIC_SEQ_CST))
		baton_syscall(SYS_futex, (long)&self->parked, FUTEX_WAIT, 1,
			      watches ? (long)&interval : 0);
	__atomic_store_n(&self->parked, 0, __ATOMIC_SEQ_CST);

	baton_run_errand(self);
	if (watches)
		baton_watch_holder();
}

static void park(struct baton_context *context)
{
	uint32_t *parked = &thread_of(context)->parked;

	__atomic_store_n(parked, 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&baton_is_shared, __ATOMIC_SEQ_CST)) {
		park_among_processes(thread_of(context));
		return;
	}

	if (baton_should_park(context))
		baton_syscall(SYS_futex, (long)parked, FUTEX_WAIT_PRIVATE, 1, 0);
	__atomic_store_n(parked, 0, __ATOMIC_SEQ_CST);
}

void baton_unpark(struct baton_context *context)
{
	uint32_t *parked = &thread_of(context)->parked;

	if (__atomic_exchange_n(parked, 0, __ATOMIC_SEQ_CST))
		baton_syscall(SYS_futex, (long)parked,
			      baton_is_shared ? FUTEX_WAKE : FUTEX_WAKE_PRIVATE, 1, 0);
}

/* Moving a futex's waiters to that same futex counts them, and wakes none. */
static bool is_asleep(const struct thread *thread)
{
	const long word = (long)&thread->parked;

	return baton_perform(&(struct syscall){
		       SYS_futex, {word, FUTEX_REQUEUE_PRIVATE, 0, 1, word}, NULL}) != 0;
}

void baton_await_parking(void)
{
	for_each_thread(thread) {
		while (thread != baton_this_thread && !is_in_state(thread, BATON_FINISHED) &&
		       !is_asleep(thread))
			baton_syscall(SYS_sched_yield, 0, 0, 0, 0);
	}
}

void baton_park_anew(void)
{
	for_each_thread(thread) {
		__atomic_store_n(&thread->parked, 0, __ATOMIC_SEQ_CST);
		baton_syscall(SYS_futex, (long)&thread->parked, FUTEX_WAKE_PRIVATE, 1, 0);
		baton_syscall(SYS_futex, (long)&thread->parked, FUTEX_WAKE, 1, 0);
	}
}

static void before_pass(struct baton_context *holder)
{
	if (!baton_is_shared)
		return;

	baton_publish_timers();
	if (holder->state == BATON_FINISHED)
		baton_alert_watcher();
}

/* Another thread records the end of a process that has died. */
static bool may_stop(struct baton_context *context)
{
	return !thread_of(context)->process->has_ended;
}

static bool is_timed(const struct baton_context *context)
{
	return thread_of(context)->wait.deadline != NEVER;
}

static uint64_t time_left(const struct wait *wait)
{
	return wait->deadline > baton_now ? wait->deadline - baton_now : 0;
}

static bool is_usual_delay(const struct wait *wait)
{
	return (baton_mailbox->options & BATON_LATE_THREADS) && wait->deadline != NEVER &&
	       (wait->kind == BATON_FOR_TIME || time_left(wait) <= USUAL_DELAY_NS);
}

/* Many short delays must not add up to one that a generous time-out would notice. */
static bool may_time_out_early(const struct wait *wait)
{
	return is_usual_delay(wait) ||
	       (wait->may_end_early && baton_is_short(baton_delay_ns + time_left(wait)));
}

bool baton_may_be_spurious(void)
{
	return (baton_mailbox->options & BATON_SPURIOUS_WAKE_UPS) ||
	       ((baton_mailbox->options & BATON_ONE_SPURIOUS_EVENT) && !baton_has_been_spurious);
}

static bool may_wake_spuriously(const struct wait *wait)
{
	return baton_may_be_spurious() &&
	       (wait->kind == BATON_FOR_CONDITION || wait->kind == BATON_FOR_FUTEX);
}

static bool can_wake_early(const struct baton_context *context)
{
	const struct wait *wait = &thread_of(context)->wait;

	return may_time_out_early(wait) || may_wake_spuriously(wait);
}

static void wake_early(struct baton_context *holder, struct baton_context *context)
{
	struct thread *waiter = thread_of(context);

	if (may_time_out_early(&waiter->wait)) {
		const uint64_t woken = baton_run->trace->count;

		baton_wake(thread_of(holder), waiter, BATON_BY_EAGER_TIME);
		if (woken < baton_run->trace->count)
			baton_run->records[woken].address = time_left(&waiter->wait);
		baton_delay_ns += time_left(&waiter->wait);
		baton_advance_clock(thread_of(holder), waiter->wait.deadline);
	} else if (may_wake_spuriously(&waiter->wait)) {
		baton_wake(thread_of(holder), waiter, BATON_BY_NOTHING);
		baton_has_been_spurious = true;
	}
}

/* A label or a count belongs to the next point in the trace, so no handler may come after one. */
static void interrupt(struct baton_context *context, const struct baton_record *point)
{
	struct thread *self = thread_of(context);

	if (point->kind != BATON_CALL && point->kind != BATON_MARK && !self->is_at_hot_site)
		baton_take_signals(self);
}

const struct baton_executor baton_executor = {
	.park = park,
	.unpark = baton_unpark,
	.before_pass = before_pass,
	.may_stop = may_stop,
	.pass_time = baton_pass_time,
	.interrupt = interrupt,
	.is_timed = is_timed,
	.wake_early = wake_early,
	.can_wake_early = can_wake_early,
	.stall = baton_stall,
};

static bool is_for_task(const struct wait *wait)
{
	return wait->kind == BATON_FOR_THREAD || wait->kind == BATON_FOR_CHILD;
}

void baton_begin_wait(struct thread *self, struct wait wait)
{
	self->wait = wait;
	self->wait.ticket = ++baton_tickets;
	if (!is_for_task(&wait))
		self->wait.object = (const void *)baton_trace_address(wait.object);
	if (wait.deadline == NEVER)
		return;

	self->wait.may_end_early = baton_is_short(time_left(&wait));
	if (!self->wait.may_end_early && baton_run->context_count > 1)
		baton_assume_on_time(wait.deadline);
}

bool baton_end_wait(struct thread *self)
{
	struct wait *wait = &self->wait;
	const bool may_wake_early = can_wake_early(&self->context);
	const void *object = is_for_task(wait) ? NULL : wait->object;
	bool is_woken;

	wait->notified |= baton_has_signals(self) && wait->kind != BATON_FOR_BARRIER;

	/* A sleep gives way however short it is. */
	if (!wait->notified && (wait->deadline > baton_now || wait->kind == BATON_FOR_TIME)) {
		baton_spend_time(self, HAND_OVER_NS);
		baton_sync_point(self, BATON_BLOCK, may_wake_early ? BATON_ROUSABLE : 0, object, 0);

		if (!wait->notified) {
			const uint64_t since = baton_now;

			self->context.awaited = (uintptr_t)object;
			baton_check_for_cycle(self);
			baton_block(&self->context);
			baton_wait(&self->context);
			self->clock_readings = 0;
			self->off_cpu_ns += baton_now - since;
		}
	}

	wait->kind = BATON_NOT_WAITING;
	is_woken = wait->notified;
	baton_forget_interruption(self);
	baton_take_signals(self);
	return is_woken;
}

/* A thread that has timed out is a waiter until it runs, so a wake-up and a time-out can race. */
void baton_wake(struct thread *self, struct thread *waiter, enum baton_cause cause)
{
	if (cause == BATON_BY_CONTEXT || cause == BATON_BY_NOTHING)
		waiter->wait.notified = true;

	if (is_in_state(waiter, BATON_BLOCKED)) {
		baton_unblock(&waiter->context);
		baton_note_value(&self->context, BATON_WOKEN, waiter->context.id, cause);
	}
}

static bool waits_like(const struct baton_context *context, const void *argument)
{
	const struct wait *wait = &thread_of(context)->wait;
	const struct wait *like = argument;

	if (wait->kind != like->kind || wait->notified)
		return false;

	return (uintptr_t)wait->object == (is_for_task(like) ? (uintptr_t)like->object
							     : baton_trace_address(like->object)) &&
	       (wait->kind != BATON_FOR_FUTEX || (wait->futex_bits & like->futex_bits));
}

void baton_wake_all(struct thread *self, enum baton_wait_kind kind, const void *object)
{
	const struct wait like = {.kind = kind, .object = object};

	for_each_thread(thread) {
		if (waits_like(&thread->context, &like))
			baton_wake(self, thread, BATON_BY_CONTEXT);
	}
}

struct thread *baton_next_waiter(struct thread *self, const struct wait *like, bool may_choose)
{
	const struct baton_context *picked = baton_pick(&self->context, waits_like, like);
	struct thread *next = NULL;

	if (picked)
		return thread_of(picked);

	for_each_thread(thread) {
		if (waits_like(&thread->context, like) &&
		    (!next || thread->wait.ticket < next->wait.ticket))
			next = thread;
	}

	if (!next || !may_choose)
		return next;

	for_each_thread(thread) {
		if (thread != next && waits_like(&thread->context, like))
			baton_note_value(&self->context, BATON_OPTION, thread->context.id, 0);
	}
	return next;
}
