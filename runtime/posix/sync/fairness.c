// SPDX-License-Identifier: MIT OR GPL-2.0
#include "fairness.h"
#include "../hooks/stacks.h"
#include "../io/descriptors.h"
#include "../children/free.h"
#include "../process/ending.h"
#include "../signals/sending.h"
#include "../time/clock.h"
#include "stalls.h"
#include "waits.h"

/* So many points in a row with nothing new, one at least a poll, are a spin. */
#define STALE_POINTS 256

/* A turn ends after so many polls or points, however much else the thread gets done. */
#define POLLS_PER_TURN 2000
#define POINTS_PER_TURN (BATON_FAIR_TURN / 2)

/* What one sample counts as. It is far less than the interval, as those accesses are cheap. */
#define POINTS_PER_SAMPLE 8
#define POLLS_PER_SAMPLE 100

/* A thread that holds a lock gets this many more points in which to release it. */
#define POINTS_TO_UNLOCK 64

/* Turns end up to this many points late, so that they do not always end inside a spinlock. */
#define JITTER 13

#define TURN_NS (10 * NS_PER_US)
#define LONG_TURN_NS NS_PER_MS

/*
 * After so many turns with nothing new, nothing can run, and time moves on. A time-out needs far
 * more of them than a sleep, as it must not expire on a loop that only looks idle.
 */
#define IDLE_TURNS_FOR_SLEEP 16
#define IDLE_TURNS_FOR_TIME_OUT 100000
#define IDLE_TURNS_PER_SAMPLE 4

/* For a thread that only yields, so many yields count as one expiry of a timer. */
#define YIELDS_PER_TICK 20

/* So many signatures are remembered, and then all are forgotten. The table has twice the room. */
#define SIGNATURES 1024
#define SIGNATURE_SLOTS (2ul * SIGNATURES)

static RUN_WIDE uint32_t signatures[SIGNATURE_SLOTS];
static RUN_WIDE uint32_t signature_count;
static RUN_WIDE uint64_t turns;
static RUN_WIDE uint64_t idle_turns;

/*
 * Adds a signature to the set, and returns whether it was missing. No entry may displace another
 * that merely hashes alike. A signature covers values such as a thread's id, which differ from run
 * to run, and the point at which a thread gives way would then differ with them.
 */
static bool remember(uint64_t signature)
{
	const uint32_t tag = (uint32_t)(signature >> 32) | 1;
	uint32_t slot = signature % SIGNATURE_SLOTS;

	for (; signatures[slot]; slot = (slot + 1) % SIGNATURE_SLOTS) {
		if (signatures[slot] == tag)
			return false;
	}

	if (signature_count++ == SIGNATURES) {
		__builtin_memset(signatures, 0, sizeof(signatures));
		signature_count = 1;
		slot = signature % SIGNATURE_SLOTS;
	}
	signatures[slot] = tag;
	return true;
}

bool baton_is_new(struct thread *self, uint64_t signature)
{
	if (!remember(signature)) {
		self->fairness.stale++;
		return false;
	}

	baton_mailbox->status.novelty++;
	self->fairness.stale = 0;
	self->fairness.stale_polls = 0;
	idle_turns = 0;
	return true;
}

static bool can_anyone_work(const struct thread *self)
{
	for_each_thread(thread) {
		if (thread != self && is_in_state(thread, BATON_READY))
			return true;
	}
	return false;
}

static void give_way(struct thread *self, enum baton_reason reason)
{
	bool is_sleep;
	const uint64_t deadline = baton_next_deadline(&is_sleep);
	const uint64_t enough = is_sleep ? IDLE_TURNS_FOR_SLEEP * baton_run->context_count
					 : IDLE_TURNS_FOR_TIME_OUT;

	turns++;
	baton_release_children();
	baton_poll_waiters(self);
	baton_wake_signalled(self);
	if (++idle_turns > enough && deadline != NEVER && !can_anyone_work(self))
		baton_advance_clock(self, deadline);
	else
		baton_spend_time(self, reason == BATON_REASON_FAIRNESS ? LONG_TURN_NS : TURN_NS);

	baton_let_others_run(&self->context, reason);
	self->fairness = (struct fairness){.hand_overs = baton_run->hand_overs};
	baton_take_signals(self);
}

static uint32_t reason_to_give_way(const struct thread *self)
{
	const struct fairness *fairness = &self->fairness;

	if (self->context.give_way)
		return self->context.give_way;
	if (fairness->stale >= STALE_POINTS && fairness->stale_polls)
		return BATON_REASON_SPIN;
	if (fairness->polls > POLLS_PER_TURN || self->context.turn > POINTS_PER_TURN)
		return BATON_REASON_FAIRNESS;
	return 0;
}

void baton_check_fairness(struct thread *self, bool polls)
{
	struct fairness *fairness = &self->fairness;

	baton_report_liveness(self);
	baton_take_signals(self);
	if (self->cancels_anywhere)
		baton_test_cancel(self);

	if (fairness->hand_overs != baton_run->hand_overs)
		*fairness = (struct fairness){.hand_overs = baton_run->hand_overs};

	/* Without its writes, which were lost, a loop would look like a spin. */
	if (self->wrote_unseen) {
		self->wrote_unseen = false;
		fairness->stale = 0;
		baton_spin_reset(&self->context.spin);
	}

	fairness->polls += polls;
	fairness->stale_polls += polls;

	if (!fairness->due)
		fairness->due = reason_to_give_way(self);
	self->context.give_way = 0;
	if (!fairness->due || ++fairness->overdue <= turns % JITTER)
		return;

	if (!self->context.held_count || fairness->overdue > POINTS_TO_UNLOCK + turns % JITTER)
		give_way(self, (enum baton_reason)fairness->due);
}

void baton_sample_access(struct thread *self, uint64_t signature, bool polls)
{
	if (!baton_is_new(self, signature)) {
		idle_turns += IDLE_TURNS_PER_SAMPLE;
		self->fairness.stale += POINTS_PER_SAMPLE;
		self->fairness.stale_polls++;
		self->fairness.polls += polls ? POLLS_PER_SAMPLE : 0;
	}

	self->context.turn += POINTS_PER_SAMPLE;
	baton_check_fairness(self, false);
}

void baton_yield(struct thread *self)
{
	baton_flush_calls(self);
	baton_check_fairness(self, true);
	if (turns % YIELDS_PER_TICK == 0 && !can_anyone_work(self))
		baton_count_tick(self);
	give_way(self, BATON_REASON_YIELD);
}
