// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The random policies. Before each step one of the contexts that can run is chosen:
 *
 *  - random walk: any, with equal chances;
 *  - random priority: the highest, and a context draws a new priority after each of its steps;
 *  - POS (Yuan, Yang and Gu, CAV 2018): the same, and so do those whose next step conflicts;
 *  - PCT (Burckhardt et al., ASPLOS 2010): the highest, and at depth - 1 steps that are drawn
 *    beforehand, the context that takes the step drops below all first priorities.
 *
 * A context that spins or yields drops to the bottom, as in PCT's paper, or it would starve the one
 * that it waits for. Every decision is one that a directed plan can repeat. So where a context
 * stops at no point, as in a kernel's sleep, the usual one takes over and decides at its own step.
 */
#include "internal.h"

/* First priorities lie above this, PCT's lowered ones just below it, and the rest further down. */
#define LEAST_DRAWN (1ull << 32)

/* SplitMix64, by Steele, Lea and Flood. */
static uint64_t draw(struct baton_run *run)
{
	uint64_t word = run->random.state += 0x9e3779b97f4a7c15ull;

	word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9ull;
	word = (word ^ (word >> 27)) * 0x94d049bb133111ebull;
	return word ^ (word >> 31);
}

static uint32_t change_count(const struct baton_plan *plan)
{
	if (plan->policy != BATON_POLICY_PCT || !plan->depth || !plan->steps)
		return 0;
	return (plan->depth < BATON_MAX_PCT_DEPTH ? plan->depth : BATON_MAX_PCT_DEPTH) - 1;
}

void baton_seed(struct baton_run *run)
{
	const struct baton_plan *plan = run->plan;

	run->is_random = plan->policy >= BATON_POLICY_RANDOM_WALK;
	run->random.state = plan->seed;
	run->random.steps = 0;
	run->random.decisions = 0;
	run->random.bottom = LEAST_DRAWN - BATON_MAX_PCT_DEPTH;

	for (uint32_t index = 0; index < change_count(plan); index++)
		run->random.changes[index] = (uint32_t)(1 + draw(run) % plan->steps);
}

void baton_demote(struct baton_context *context)
{
	context->random.priority = --context->run->random.bottom;
}

static bool can_be_woken_early(const struct baton_context *context)
{
	const struct baton_executor *executor = context->run->executor;

	return context->random.may_wake_early && baton_state_of(context) == BATON_BLOCKED &&
	       (!executor->can_wake_early || executor->can_wake_early(context));
}

static bool is_eligible(const struct baton_context *context)
{
	if (baton_is_silent(context))
		return false;
	return baton_is_worth_a_turn(context) || baton_may_run_early(context) ||
	       can_be_woken_early(context);
}

static struct baton_context *choose(struct baton_run *run)
{
	struct baton_context *best = NULL;

	for (uint32_t id = 0; id < run->context_count; id++) {
		struct baton_context *context = run->contexts[id];

		if (!is_eligible(context))
			continue;

		if (!context->random.priority || run->plan->policy == BATON_POLICY_RANDOM_WALK)
			context->random.priority = draw(run) | LEAST_DRAWN;
		if (!best || context->random.priority > best->random.priority)
			best = context;
	}
	return best;
}

/* Each decision has to fit into the plan that repeats it. */
static bool may_decide(const struct baton_run *run)
{
	return run->random.decisions < BATON_MAX_ACTIONS && run->trace->count < run->capacity;
}

static void record_decision(struct baton_context *context, enum baton_action_kind kind,
			    uint64_t point, const struct baton_context *other)
{
	context->run->random.decisions++;
	baton_append(context, (struct baton_record){
				      .kind = BATON_DECISION,
				      .size = kind,
				      .value = other->id,
				      .point = point,
			      });
	baton_spin_reset(&context->spin);
}

/* A context that is woken early runs up to its next step, where there is another choice. */
static void appoint(struct baton_context *holder, struct baton_context *next)
{
	if (can_be_woken_early(next)) {
		holder->run->executor->wake_early(holder, next);
		baton_demote(next);
	}
	next->random.chosen = next->random.at_step || !next->random.has_stepped;
}

static bool conflict(const struct baton_random_context *one,
		     const struct baton_random_context *other)
{
	return (one->changes || other->changes) && (one->address - other->address < other->size ||
						    other->address - one->address < one->size);
}

static void take_step(struct baton_context *context)
{
	struct baton_run *run = context->run;
	const uint32_t policy = run->plan->policy;

	run->random.steps++;
	for (uint32_t index = 0; index < change_count(run->plan); index++) {
		if (run->random.changes[index] == run->random.steps)
			context->random.priority = LEAST_DRAWN - 1 - index;
	}

	if (policy != BATON_POLICY_PCT)
		context->random.priority = 0;

	for (uint32_t id = 0; policy == BATON_POLICY_POS && id < run->context_count; id++) {
		struct baton_random_context *other = &run->contexts[id]->random;

		if (other->at_step && conflict(&context->random, other))
			other->priority = 0;
	}
}

static void await_choice(struct baton_context *context, const struct baton_record *point)
{
	for (bool arrived = false; !context->random.chosen && may_decide(context->run);) {
		struct baton_context *next = choose(context->run);

		if (!next || next == context)
			return;

		if (!arrived)
			baton_record_arrival(context, *point);
		arrived = true;

		appoint(context, next);
		record_decision(context, BATON_SWITCH, point->point, next);
		baton_pass(context, next, BATON_REASON_SWITCH, 0);
		baton_wait(context);
		baton_let_interrupt_in(context, point);
	}
}

static bool is_step(struct baton_context *context, const struct baton_record *point)
{
	struct baton_run *run = context->run;
	struct baton_random_context *own = &context->random;
	const uint64_t path = context->names.frames[context->names.depth].path;

	/* The path of a mark has its name in it, which the host does not follow. */
	const uint64_t site = baton_mix(point->kind == BATON_MARK ? 0 : path,
					baton_place(point->pc, point->kind));

	if ((run->unstoppable_kinds >> point->kind & 1) ||
	    (!own->owes_step && !baton_has_site(run->plan->sites, site)))
		return false;

	if (baton_is_admissible(context, point)) {
		own->owes_step = false;
		return true;
	}

	run->trace->put_off += run->executor->puts_off && !own->owes_step;
	own->owes_step = run->executor->puts_off;
	return false;
}

void baton_apply_policy(struct baton_context *context, const struct baton_record *point)
{
	struct baton_random_context *own = &context->random;

	if (!baton_ends_turn(point) && is_step(context, point)) {
		own->address = point->address;
		own->size = point->size;
		own->changes = point->kind != BATON_READ;

		own->at_step = true;
		await_choice(context, point);
		own->at_step = false;
		own->chosen = false;
		own->has_stepped = true;
		take_step(context);
	}

	own->may_wake_early = point->kind == BATON_BLOCK && (point->flags & BATON_ROUSABLE);
	own->names_successor = baton_ends_turn(point);
	own->picks = point->kind == BATON_NOTIFY;
}

struct baton_context *baton_random_successor(struct baton_context *context,
					     struct baton_context *usual)
{
	struct baton_context *next;

	if (!context->random.names_successor || !may_decide(context->run))
		return usual;

	context->random.names_successor = false;
	next = choose(context->run);
	if (!next)
		return usual;

	appoint(context, next);
	if (next != usual)
		record_decision(context, BATON_SWITCH, context->last_point, next);
	return next;
}

struct baton_context *baton_random_pick(struct baton_context *context, baton_wait_test waits,
					const void *argument)
{
	struct baton_run *run = context->run;
	struct baton_context *picked = NULL;
	uint32_t count = 0;

	if (!context->random.picks || !may_decide(run))
		return NULL;

	context->random.picks = false;
	for (uint32_t id = 0; id < run->context_count; id++) {
		if (waits(run->contexts[id], argument) && draw(run) % ++count == 0)
			picked = run->contexts[id];
	}
	if (count < 2)
		return NULL;

	record_decision(context, BATON_PICK, context->last_point, picked);
	return picked;
}
