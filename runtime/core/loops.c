// SPDX-License-Identifier: MIT OR GPL-2.0
/* Decides what a spin loop is waiting for, and folds its repeated iterations out of the trace. */
#include "internal.h"

/*
 * A loop on a word that no stopped context has written may be waiting for an interrupt or another
 * CPU, and a hand-over would then depend on timing. It gets this many accesses to end by itself,
 * and no less than the executor's `outside_wait_ns`.
 */
#define UNEXPLAINED_SPIN_ACCESSES 50000

static bool is_write(const struct baton_record *record)
{
	return record->kind == BATON_WRITE || record->kind == BATON_LOCK ||
	       record->kind == BATON_QUEUE || record->kind == BATON_BEGIN;
}

/* An address in the last iteration that another context, which is still alive, has written. */
static uint64_t written_by_another(const struct baton_context *context, uint32_t length)
{
	const struct baton_run *run = context->run;
	const uint64_t count = run->trace->count;

	for (uint64_t index = count < run->capacity ? count : run->capacity; index-- > 0;) {
		const struct baton_record *record = &run->records[index];

		if (!is_write(record) || record->context == context->id ||
		    record->context >= run->context_count ||
		    baton_state_of(run->contexts[record->context]) == BATON_FINISHED)
			continue;

		for (uint32_t place = 0; place < length; place++) {
			if (context->spin.addresses[place] - record->address < record->size)
				return context->spin.addresses[place];
		}
	}
	return 0;
}

/* An address in the last iteration that is not on the context's own stack, if there is one. */
static uint64_t shared_word(const struct baton_context *context, uint32_t length)
{
	for (uint32_t place = 0; place < length; place++) {
		if (context->spin.addresses[place] - context->stack_begin >= context->stack_size)
			return context->spin.addresses[place];
	}
	return context->spin.addresses[0];
}

static bool has_waited_long_enough(const struct baton_context *context)
{
	const struct baton_executor *executor = context->run->executor;

	return context->spin.repeated >= UNEXPLAINED_SPIN_ACCESSES &&
	       (!executor->outside_wait_ns ||
		executor->now_ns() - context->spin.found_ns >= executor->outside_wait_ns);
}

static bool waits_for_another(struct baton_context *context, uint32_t length)
{
	const struct baton_executor *executor = context->run->executor;
	const bool just_found = context->spin.repeated - length < BATON_SPIN_ACCESSES;

	if (just_found && executor->outside_wait_ns)
		context->spin.found_ns = executor->now_ns();

	/* No context holds the lock that it spins on, so something outside the test does. */
	if ((context->wanted.flags & BATON_SPINNING_LOCK) && context->wanted.address &&
	    !has_waited_long_enough(context))
		return false;

	if (context->spin_cause == BATON_CAUSE_OUTSIDE)
		return false;

	/* This executor controls every thread, so the loop can only be waiting for a context. */
	if (executor->pass_time) {
		context->spin_address = shared_word(context, length);
		return true;
	}

	if (just_found) {
		context->spin_address = written_by_another(context, length);
		if (context->wanted.address && baton_lock_holder(context))
			context->spin_address = context->wanted.address;
	}

	return context->spin_address || context->spin_cause == BATON_CAUSE_STOPPED_CONTEXT ||
	       has_waited_long_enough(context);
}

void baton_end_iteration(struct baton_context *context, uint32_t length)
{
	struct baton_spin *spin = &context->spin;
	struct baton_trace *trace = context->run->trace;

	if (spin->repeated < BATON_SPIN_ACCESSES) {
		context->spin_address = 0;
		spin->trace_mark = trace->count;
		return;
	}

	__atomic_store_n(&trace->count, spin->trace_mark, __ATOMIC_RELEASE);
	trace->folded_spins++;
	context->turn -= context->turn < length ? context->turn : length;

	if (waits_for_another(context, length))
		context->give_way = BATON_REASON_SPIN;
}
