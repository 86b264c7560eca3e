// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Makes a thread that polls for another let that one run, and lets time pass meanwhile. The core
 * finds short loops that repeat exactly. This adds long ones, and those that count their turns.
 */
#include "../runtime.h"

/* So many points in a row with nothing new, one at least a poll, are a spin. */
#define STALE_POINTS 256

/* A turn ends after so many polls or points, however much else the thread gets done. */
#define POLLS_PER_TURN 2000
#define POINTS_PER_TURN (BATON_FAIR_TURN / 2)

/* What one probe stands for. Far less than its interval: those accesses are private and cheap. */
#define POINTS_PER_PROBE 8
#define POLLS_PER_PROBE 100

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
#define IDLE_TURNS_PER_PROBE 4

/* A heartbeat that only yields ticks once in so many yields. */
#define YIELDS_PER_TICK 20

/* So many signatures are remembered, and then all are forgotten. The table has twice the room. */
#define SIGNATURES 1024
#define SIGNATURE_SLOTS (2 * SIGNATURES)

static uint32_t signatures[SIGNATURE_SLOTS];
static uint32_t signature_count;
static uint64_t turns;
static uint64_t idle_turns;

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
		self->pace.stale++;
		return false;
	}

	baton_mailbox->status.novelty++;
	self->pace.stale = 0;
	self->pace.stale_polls = 0;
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
	const uint64_t enough =
		is_sleep ? IDLE_TURNS_FOR_SLEEP * baton_run.context_count : IDLE_TURNS_FOR_TIME_OUT;

	turns++;
	baton_poll_waiters(self);
	if (++idle_turns > enough && deadline != NEVER && !can_anyone_work(self))
		baton_advance_clock(self, deadline);
	else
		baton_spend_time(self, reason == BATON_REASON_FAIRNESS ? LONG_TURN_NS : TURN_NS);

	baton_let_others_run(&self->context, reason);
	self->pace = (struct pace){.hand_overs = baton_run.hand_overs};
}

static uint32_t reason_to_give_way(const struct thread *self)
{
	const struct pace *pace = &self->pace;

	if (self->context.give_way)
		return self->context.give_way;
	if (pace->stale >= STALE_POINTS && pace->stale_polls)
		return BATON_REASON_SPIN;
	if (pace->polls > POLLS_PER_TURN || self->context.turn > POINTS_PER_TURN)
		return BATON_REASON_FAIRNESS;
	return 0;
}

void baton_pace(struct thread *self, bool polls)
{
	struct pace *pace = &self->pace;

	baton_show_life(self);
	if (self->cancels_anywhere)
		baton_test_cancel(self);

	if (pace->hand_overs != baton_run.hand_overs)
		*pace = (struct pace){.hand_overs = baton_run.hand_overs};

	/* What is left of such a loop repeats itself, and is no spin. */
	if (self->wrote_unseen) {
		self->wrote_unseen = false;
		pace->stale = 0;
		baton_spin_reset(&self->context.spin);
	}

	pace->polls += polls;
	pace->stale_polls += polls;

	if (!pace->due)
		pace->due = reason_to_give_way(self);
	self->context.give_way = 0;
	if (!pace->due || ++pace->overdue <= turns % JITTER)
		return;

	if (!self->context.held_count || pace->overdue > POINTS_TO_UNLOCK + turns % JITTER)
		give_way(self, (enum baton_reason)pace->due);
}

void baton_probe(struct thread *self, uint64_t signature, bool polls)
{
	if (!baton_is_new(self, signature)) {
		idle_turns += IDLE_TURNS_PER_PROBE;
		self->pace.stale += POINTS_PER_PROBE;
		self->pace.stale_polls++;
		self->pace.polls += polls ? POLLS_PER_PROBE : 0;
	}

	self->context.turn += POINTS_PER_PROBE;
	baton_pace(self, false);
}

void baton_yield(struct thread *self)
{
	baton_tell_calls(self);
	baton_pace(self, true);
	if (turns % YIELDS_PER_TICK == 0 && !can_anyone_work(self))
		baton_count_tick(self);
	give_way(self, BATON_REASON_YIELD);
}
