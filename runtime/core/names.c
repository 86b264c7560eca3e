// SPDX-License-Identifier: MIT OR GPL-2.0
#include "names.h"

#include "steps.h"

/* Past this the table is as good as full, and a longer search would only slow every event. */
#define MAX_PROBES 64

#define NEAR_PROBES 4

void baton_names_reset(struct baton_names *names, uint64_t seed)
{
	struct baton_frame *root = &names->frames[0];

	names->depth = 0;
	names->excess = 0;
	names->given_count = 0;
	root->hash = baton_mix(1, seed);
	root->path = 0;
	root->serial = ++names->last_serial;
}

static bool is_live(const struct baton_names *names, const struct baton_counter *counter)
{
	return counter->depth <= names->depth &&
	       names->frames[counter->depth].serial == counter->serial;
}

/*
 * The search may end at the first free counter. Whatever it passed when a counter of this call was
 * made belonged to this call or its callers, and so is still live.
 */
uint64_t baton_names_next(struct baton_names *names, uint64_t site, uint64_t *lost)
{
	const struct baton_frame *frame = &names->frames[names->depth];
	const uint64_t hash = baton_mix(frame->hash, site);
	const uint64_t slot = baton_mix(names->depth, site);
	const uint64_t given = names->given_count;

	if (given) {
		names->given_count = 0;
		return baton_mix(hash, ~given);
	}

	for (uint32_t probe = 0; probe < MAX_PROBES; probe++) {
		struct baton_counter *counter =
			probe < NEAR_PROBES ? &names->near[(slot + probe) % BATON_NEAR_COUNTERS]
					    : &names->counters[(slot + probe) % BATON_COUNTERS];

		if (counter->serial == frame->serial && counter->site == site)
			return baton_mix(hash, ++counter->count);

		if (!is_live(names, counter)) {
			counter->site = site;
			counter->serial = frame->serial;
			counter->depth = names->depth;
			counter->count = 1;
			return baton_mix(hash, 1);
		}
	}

	++*lost;
	return hash;
}

bool baton_names_push(struct baton_names *names, uint64_t function, uint64_t site, uint64_t *lost)
{
	struct baton_frame *frame;

	if (names->depth + 1 == BATON_MAX_DEPTH) {
		names->excess++;
		names->given_count = 0;
		++*lost;
		return false;
	}

	site = baton_call_site(site, function);

	frame = &names->frames[names->depth + 1];
	frame->function = function;
	frame->hash = baton_names_next(names, site, lost);
	frame->path = baton_mix(names->frames[names->depth].path, site);
	frame->serial = ++names->last_serial;
	names->depth++;
	return true;
}

uint32_t baton_names_pop(struct baton_names *names, uint64_t function)
{
	const uint32_t before = names->depth;

	if (names->excess) {
		names->excess--;
		return 0;
	}

	for (uint32_t depth = before; depth > 0; depth--) {
		if (names->frames[depth].function == function) {
			names->depth = depth - 1;
			break;
		}
	}
	return before - names->depth;
}
