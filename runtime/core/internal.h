/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* What the core's files share with each other. */
#ifndef BATON_INTERNAL_H
#define BATON_INTERNAL_H

#include "core.h"
#include "steps.h"

/* A context's state is the one thing that others write while the holder runs. */
static inline uint32_t baton_state_of(const struct baton_context *context)
{
	return __atomic_load_n(&context->state, __ATOMIC_SEQ_CST);
}

static inline void baton_set_state(struct baton_context *context, enum baton_state state)
{
	__atomic_store_n(&context->state, state, __ATOMIC_SEQ_CST);
}

/* Whether it has lost the baton by a time-out. A switch to it would only end in another. */
static inline bool baton_is_silent(const struct baton_context *context)
{
	return __atomic_load_n(&context->silent, __ATOMIC_RELAXED);
}

static inline bool baton_is_gone(const struct baton_context *context)
{
	const uint32_t state = baton_state_of(context);

	return state == BATON_FINISHED || state == BATON_ABSENT;
}

static inline bool baton_is_idle_thread(const struct baton_context *context)
{
	return context->deferral.is_idle && baton_state_of(context) == BATON_BLOCKED;
}

/* Whether a switch at the point only says who takes over from a context that stops anyway. */
static inline bool baton_ends_turn(const struct baton_record *point)
{
	return (point->kind == BATON_BLOCK || point->kind == BATON_END) &&
	       !(point->flags & BATON_LAST);
}

/* Only an executor that puts stops off has its points marked. */
static inline bool baton_is_admissible(struct baton_context *context,
				       const struct baton_record *point)
{
	const struct baton_executor *executor = context->run->executor;

	if (executor->puts_off)
		return !(point->flags & BATON_INADMISSIBLE) && !baton_ends_turn(point);
	return !executor->may_stop || executor->may_stop(context);
}

/* Adds to the trace. Returns the stored record, or NULL if it did not fit. */
static inline struct baton_record *baton_append(struct baton_context *context,
						struct baton_record record)
{
	struct baton_run *run = context->run;
	const uint64_t index = run->trace->count;

	if (index >= run->capacity) {
		run->trace->lost_records++;
		return NULL;
	}

	record.context = (uint8_t)context->id;
	run->records[index] = record;
	__atomic_store_n(&run->trace->count, index + 1, __ATOMIC_RELEASE);
	return &run->records[index];
}

/* baton.c */

/* The holder passes the baton to `next`, or sets it free if that is NULL. It does not wait. */
void baton_pass(struct baton_context *context, struct baton_context *next, enum baton_reason reason,
		uint64_t address);

/*
 * The holder enters `state`, passes the baton to whoever should run instead and waits to get it
 * back. Returns false at once if nobody else can run.
 */
bool baton_stand_aside(struct baton_context *context, enum baton_state state,
		       enum baton_reason reason, uint64_t address);

/* choose.c */

bool baton_can_run(const struct baton_context *context);

/* It can run, or it spins and something has changed since. */
bool baton_is_worth_a_turn(const struct baton_context *context);

struct baton_context *baton_first_to_run(const struct baton_run *run);

/* Who should have the baton after `from`, whose state already says why it stops. May be NULL. */
struct baton_context *baton_choose(struct baton_context *from);

/*
 * The lock or word that keeps some context from reaching what `waiter` waits for. Without one, it
 * is BATON_PENDING_WAKE_UP, BATON_PENDING_TIME_OUT or 0.
 */
uint64_t baton_obstacle(const struct baton_context *waiter);

/* What some context waits for and this one holds, or 0. */
uint64_t baton_lock_wanted_from(const struct baton_context *holder);

/* actions.c */

void baton_index_actions(struct baton_run *run);
void baton_carry_out_actions(struct baton_context *context, const struct baton_record *point);
void baton_record_arrival(struct baton_context *context, struct baton_record point);

/* The context has the baton back after a stop before the point, and runs any signal handler. */
void baton_let_interrupt_in(struct baton_context *context, const struct baton_record *point);
void baton_wake_after(struct baton_context *context);

/* Who takes over from a context that blocks or ends: `usual`, unless the plan names another. */
struct baton_context *baton_successor(struct baton_context *context, struct baton_context *usual);

/* Whether a waiting context's flag is set, or never can be as all who would set it are gone. */
bool baton_wait_is_over(const struct baton_context *waiter);

/* policies.c: all but the first are only for a run that `is_random`. */

void baton_seed(struct baton_run *run);
void baton_apply_policy(struct baton_context *context, const struct baton_record *point);
void baton_demote(struct baton_context *context);
struct baton_context *baton_random_successor(struct baton_context *context,
					     struct baton_context *usual);
struct baton_context *baton_random_pick(struct baton_context *context, baton_wait_test waits,
					const void *argument);

/* deferred.c */

/* Whether baton_lock_holder() is about contexts, and not about a lock. */
static inline bool baton_awaits_contexts(const struct baton_context *context)
{
	return context->deferral.pending || context->deferral.joins ||
	       context->deferral.grace_period;
}

/* The context that has to finish, or to leave its read-side section, before this one can run. */
struct baton_context *baton_awaited_context(const struct baton_context *context);

/* The softirqs that the holder has raised may begin. */
void baton_unmask_softirqs(struct baton_context *holder);

/* Whether only its time keeps a context from running. */
bool baton_may_run_early(const struct baton_context *context);

/* The timer to run as nobody else can, or NULL. */
struct baton_context *baton_timer_to_run(const struct baton_run *run);

/* nesting.c */

/* The holder may be about to pass the baton: notes what it masks. */
void baton_note_masks(struct baton_context *holder);

/* The same at each point, once contexts share CPUs. */
void baton_note_open_levels(struct baton_context *holder);

/* If the holder masks that context: its last point at which it did not. Else 0. */
uint64_t baton_last_chance(const struct baton_context *holder, const struct baton_context *masked);

/* The context needs a spinning lock. If it could have interrupted the holder, it now has. */
void baton_interrupt_lock_holder(struct baton_context *context);

/* locks.c */

/* Whether the context waits, through others or not, for itself. */
bool baton_closes_cycle(const struct baton_context *context);

/* loops.c */

void baton_end_iteration(struct baton_context *context, uint32_t length);

/* Looks for spin loops, given the signature of each point. */
static inline void baton_watch_loops(struct baton_context *context, uint64_t signature,
				     uint64_t address)
{
	const uint32_t length = baton_spin_step(&context->spin, signature, address);

	if (length)
		baton_end_iteration(context, length);
}

#endif
