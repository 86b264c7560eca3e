/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * A random policy decides only at steps: the points whose sites the plan lists. A site is a place
 * in the code with the calls that lead to it, without their counts. Read as C and as C++.
 */
#ifndef BATON_STEPS_H
#define BATON_STEPS_H

#include "hash.h"

/* What a call adds to a path. One indirect call site can reach many functions. */
static inline uint64_t baton_call_site(uint64_t return_address, uint64_t function)
{
	return baton_mix(baton_mix(0, return_address), function);
}

/* A copy reads and writes at one pc, so the kind is part of the place. */
static inline uint64_t baton_place(uint64_t pc, uint64_t kind)
{
	return pc ^ (kind << 56);
}

/* The list is a Bloom filter with two bits for each site. */
static inline uint32_t baton_site_bit(uint64_t site, unsigned int which)
{
	return (uint32_t)(site >> (32 * which)) % BATON_SITE_BITS;
}

static inline bool baton_has_site(const uint8_t *sites, uint64_t site)
{
	const uint32_t one = baton_site_bit(site, 0);
	const uint32_t other = baton_site_bit(site, 1);

	return (sites[one / 8] >> (one % 8) & sites[other / 8] >> (other % 8) & 1) != 0;
}

#endif
