/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Count-augmented stacks, as rolling hashes. A frame's hash is made of its caller's, the call site
 * and how often that caller has used that site; a point's likewise. What happens in one call
 * therefore never changes a name outside it. Each event costs O(1).
 */
#ifndef BATON_NAMES_H
#define BATON_NAMES_H

#include "hash.h"

#define BATON_MAX_DEPTH 256

/* A power of two, well above the number of sites that the frames of one stack have used. */
#define BATON_COUNTERS 4096

/* These are tried first, so that a short run in a new process touches few pages. */
#define BATON_NEAR_COUNTERS 128

struct baton_frame {
	uint64_t function;
	uint64_t hash;
	/* The hash of the call sites alone, which is the same in every turn of a loop. */
	uint64_t path;
	/* Unique to this call, in this run and all others. */
	uint64_t serial;
};

/* How often one call has used one site. It is free again once that call has returned. */
struct baton_counter {
	uint64_t site;
	uint64_t serial;
	uint32_t depth;
	uint32_t count;
};

struct baton_names {
	/* frames[0] is the context itself. */
	uint32_t depth;
	/* Calls beyond BATON_MAX_DEPTH, which count as part of the deepest frame. */
	uint32_t excess;
	uint64_t last_serial;
	/* If not 0, this stands in for the count of the next site. */
	uint64_t given_count;
	struct baton_counter near[BATON_NEAR_COUNTERS];
	struct baton_frame frames[BATON_MAX_DEPTH];
	struct baton_counter counters[BATON_COUNTERS];
};

void baton_names_reset(struct baton_names *names, uint64_t seed);

/* The name of the next use of `site` in the current call. Raises *lost if it cannot be counted. */
uint64_t baton_names_next(struct baton_names *names, uint64_t site, uint64_t *lost);

/* Returns false, and raises *lost, if the call is too deep to get a frame. */
bool baton_names_push(struct baton_names *names, uint64_t function, uint64_t site, uint64_t *lost);

/*
 * Leaves the innermost call of `function`, and with it any that were left without an exit hook.
 * Returns how many frames went: none for a call that was entered unseen.
 */
uint32_t baton_names_pop(struct baton_names *names, uint64_t function);

#endif
