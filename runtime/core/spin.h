/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Finds spin loops: a short sequence of accesses that comes round again with the same addresses
 * and values. "The same read again" would miss most, which read several words in turn.
 */
#ifndef BATON_SPIN_H
#define BATON_SPIN_H

#include "hash.h"

/* The most accesses in one iteration of a loop. */
#define BATON_MAX_LOOP_LENGTH 32

/* A loop counts as spinning after this many accesses in equal iterations. */
#define BATON_SPIN_ACCESSES 64

struct baton_spin {
	/* The signature of the access that ends each iteration, and the accesses since then. */
	uint64_t anchor;
	uint32_t length;
	/* The sums of the signatures in this iteration and in the last. */
	uint64_t sum;
	uint64_t last_sum;
	/* Accesses in the equal iterations so far. */
	uint64_t repeated;
	uint64_t addresses[BATON_MAX_LOOP_LENGTH];

	/* The length of the trace at the end of the last iteration. */
	uint64_t trace_mark;
	/* When the loop was found to spin, if the executor has `outside_wait_ns`. */
	uint64_t found_ns;
};

static inline void baton_spin_reset(struct baton_spin *spin)
{
	spin->anchor = 0;
	spin->length = BATON_MAX_LOOP_LENGTH;
	spin->repeated = 0;
}

/*
 * Takes in one access, whose `signature` covers its place, address and value. If that ends an
 * iteration, returns its length, and `addresses` holds its accesses. Otherwise returns 0.
 */
static inline uint32_t baton_spin_step(struct baton_spin *spin, uint64_t signature,
				       uint64_t address)
{
	uint32_t length;

	if (spin->length == BATON_MAX_LOOP_LENGTH) {
		spin->anchor = signature;
		spin->length = 0;
		spin->sum = 0;
		spin->last_sum = 0;
		spin->repeated = 0;
		return 0;
	}

	spin->addresses[spin->length++] = address;
	spin->sum += signature;
	if (signature != spin->anchor)
		return 0;

	length = spin->length;
	spin->repeated = spin->sum == spin->last_sum ? spin->repeated + length : 0;
	spin->last_sum = spin->sum;
	spin->sum = 0;
	spin->length = 0;
	return length;
}

#endif
