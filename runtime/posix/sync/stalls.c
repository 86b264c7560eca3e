// SPDX-License-Identifier: MIT OR GPL-2.0
#include "stalls.h"
#include "../io/descriptors.h"
#include "../children/free.h"
#include "../process/ending.h"
#include "../signals/sending.h"
#include "../time/clock.h"
#include "waits.h"

/* A constraint gives way once this many timers have expired without its being met. */
#define TICKS_FOR_CONSTRAINT 1000

/* For so many real milliseconds of a run, what happens outside it may come before a deadline. */
#define PATIENCE_MS 2000

/* Timers that have expired while the main thread has depended on one wait, and that wait. */
static RUN_WIDE uint64_t idle_ticks;
static RUN_WIDE uint64_t idle_ticket;
static RUN_WIDE uint64_t constraint_ticks;
/* The time at which the first of those timers had yet to expire. */
static RUN_WIDE uint64_t constraint_since;
static RUN_WIDE uint64_t patience_used_ms;

static bool any_in_state(enum baton_state state)
{
	for_each_thread(thread) {
		if (is_in_state(thread, state))
			return true;
	}
	return false;
}

static bool is_lock(enum baton_wait_kind kind)
{
	return kind >= BATON_FOR_MUTEX && kind <= BATON_FOR_ONCE;
}

static struct thread *first_thread_of_child(const struct process *parent)
{
	for_each_thread(thread) {
		if (!is_in_state(thread, BATON_FINISHED) && thread->process->parent == parent)
			return thread;
	}
	return NULL;
}

struct thread *baton_blocker_of(const struct thread *thread)
{
	const struct baton_context *holder;

	if (thread->wait.kind == BATON_FOR_CHILD)
		return first_thread_of_child(thread->process);
	if (thread->wait.kind == BATON_FOR_THREAD)
		return (struct thread *)thread->wait.object;
	if (!is_lock(thread->wait.kind))
		return NULL;

	holder = baton_lock_holder(&thread->context);
	return holder ? thread_of(holder) : NULL;
}

static bool waits_without_end(const struct thread *thread)
{
	return is_in_state(thread, BATON_BLOCKED) && thread->wait.deadline == NEVER;
}

/* A wait for a child can be ended by any child, and by any of its threads. */
static struct thread *only_blocker_of(const struct thread *thread)
{
	return thread->wait.kind == BATON_FOR_CHILD ? NULL : baton_blocker_of(thread);
}

/* A cycle is a deadlock at once, whatever other threads go on doing. */
void baton_check_for_cycle(struct thread *self)
{
	struct thread *thread = self->wait.deadline == NEVER ? only_blocker_of(self) : NULL;

	for (uint32_t steps = 0; thread && thread != self; steps++) {
		if (!waits_without_end(thread) || steps == baton_run->context_count)
			return;
		thread = only_blocker_of(thread);
	}
	if (!thread)
		return;

	do {
		baton_mailbox->ending.threads[thread->context.id].in_cycle = true;
		thread = baton_blocker_of(thread);
	} while (thread != self);
	baton_end_run(self, BATON_ENDED_BY_DEADLOCK);
}

void baton_stall(struct baton_context *holder)
{
	if (any_in_state(BATON_BLOCKED))
		baton_end_run(thread_of(holder), BATON_ENDED_BY_DEADLOCK);
}

/* The wait without a deadline at the end of the chain that the main thread depends on, or NULL. */
static const struct wait *what_main_needs(void)
{
	const struct thread *thread = baton_threads;

	for (uint32_t steps = 0; steps < baton_run->context_count; steps++) {
		const struct thread *next;

		if (!waits_without_end(thread))
			return NULL;

		next = baton_blocker_of(thread);
		if (!next || is_in_state(next, BATON_FINISHED))
			return &thread->wait;
		thread = next;
	}
	return NULL;
}

/* Whether some thread's deadline has been pending since before this ticket was drawn. */
static bool has_older_deadline(uint64_t ticket)
{
	for_each_thread(thread) {
		if (is_in_state(thread, BATON_BLOCKED) && thread->wait.deadline != NEVER &&
		    thread->wait.ticket + BATON_MAX_CONTEXTS < ticket)
			return true;
	}
	return false;
}

/* A periodic timer keeps time moving for ever, and must not hide a lost wake-up. */
void baton_count_tick(struct thread *self)
{
	const struct wait *needed = what_main_needs();

	/* Getting nearer to a distant deadline is progress. */
	if (has_older_deadline(baton_tickets)) {
		baton_mailbox->status.novelty++;
		needed = NULL;
	}

	if (!needed || needed->ticket != idle_ticket) {
		idle_ticket = needed ? needed->ticket : 0;
		idle_ticks = 0;
	} else if (++idle_ticks == BATON_MAX_IDLE_TICKS) {
		baton_end_run(self, BATON_ENDED_BY_IDLING);
	}
}

static bool expects_outside_event(void)
{
	return (baton_expects_late_data() && patience_used_ms < PATIENCE_MS) ||
	       (baton_mailbox->status.outside & (BATON_OUTSIDE_TIMER | BATON_OUTSIDE_THREAD));
}

/* Children, signals and the network act in real time and unseen, so waiters check again. */
static void wait_for_outside(struct thread *self)
{
	const struct timespec moment = to_timespec(NS_PER_MS);

	baton_note_outside(BATON_OUTSIDE_WAIT);
	nanosleep(&moment, NULL);
	baton_mailbox->status.novelty++;
	baton_report_liveness(self);
	baton_advance_clock(self, baton_now + NS_PER_MS);

	for_each_thread(thread) {
		const enum baton_wait_kind kind = thread->wait.kind;

		if (kind != BATON_NOT_WAITING && kind != BATON_FOR_DESCRIPTOR &&
		    kind != BATON_FOR_TIME && kind != BATON_FOR_THREAD && kind != BATON_FOR_BARRIER)
			baton_wake(self, thread, BATON_BY_CONTEXT);
	}
}

/* The thread whose action ends the hold on this one, or NULL. */
static const struct thread *releaser_of(const struct thread *held)
{
	const struct baton_plan *plan = baton_run->plan;
	const uint32_t flag = plan->actions[held->context.wait_action].argument;

	for (uint32_t index = 0; index < plan->action_count; index++) {
		const struct baton_action *action = &plan->actions[index];
		const bool releases =
			action->kind == BATON_WAKE_BEFORE || action->kind == BATON_WAKE_AFTER;

		if (releases && action->argument == flag && action->context != held->context.id &&
		    action->context < baton_run->context_count)
			return &baton_threads[action->context];
	}
	return NULL;
}

/* Whether a held thread waits, through locks, joins and other holds, for itself. */
static bool can_never_be_released(const struct thread *held)
{
	const struct thread *thread = held;

	for (uint32_t steps = 0; thread && steps < baton_run->context_count; steps++) {
		if (is_in_state(thread, BATON_WAITING))
			thread = releaser_of(thread);
		else
			thread = waits_without_end(thread) ? only_blocker_of(thread) : NULL;

		if (thread == held)
			return true;
	}
	return false;
}

/* Time must not pass for a constraint that cannot be met: other threads would only time out. */
static bool has_unsatisfiable_constraint(void)
{
	for_each_thread(thread) {
		if (is_in_state(thread, BATON_WAITING) && can_never_be_released(thread))
			return true;
	}
	return false;
}

/*
 * Holding a thread back is no reason for another's time-out to expire, unless the delay is one that
 * any busy machine has.
 */
static bool would_time_out_unfairly(uint64_t deadline, bool is_sleep)
{
	if (constraint_ticks == 1)
		constraint_since = baton_now;
	return constraint_ticks && deadline != NEVER && !is_sleep &&
	       deadline > constraint_since + USUAL_DELAY_NS &&
	       deadline - constraint_since > baton_mailbox->max_delay_ns;
}

bool baton_pass_time(struct baton_context *holder)
{
	struct thread *self = thread_of(holder);
	uint64_t deadline;
	bool is_sleep;

	baton_release_children();
	if (baton_poll_waiters(self) || baton_wake_signalled(self))
		return true;

	/* A spinning thread may be doing real work. fairness.c lets time pass for it. */
	if (any_in_state(BATON_SPINNING) || !any_in_state(BATON_BLOCKED))
		return false;

	constraint_ticks = any_in_state(BATON_WAITING) ? constraint_ticks + 1 : 0;
	deadline = baton_next_deadline(&is_sleep);
	baton_run->expects_wake_up = constraint_ticks > TICKS_FOR_CONSTRAINT;
	baton_run->spares_time_out = false;
	if (baton_run->expects_wake_up || has_unsatisfiable_constraint())
		return false;

	baton_run->spares_time_out = would_time_out_unfairly(deadline, is_sleep);
	if (baton_run->spares_time_out)
		return false;

	if (baton_has_children() ||
	    (expects_outside_event() && (patience_used_ms++ < PATIENCE_MS || deadline == NEVER)) ||
	    (deadline == NEVER && baton_waits_for_network())) {
		wait_for_outside(self);
		return true;
	}
	if (deadline == NEVER)
		return false;

	baton_report_liveness(self);
	baton_count_tick(self);
	baton_delay_ns = 0;
	baton_advance_clock(self, deadline);
	return true;
}
