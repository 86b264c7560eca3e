/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Keeps a long run's trace short, without losing any access that could be reordered.
 *
 * A thread's first WARM_EVENTS calls and accesses are all traced, and after those the first
 * HOT_USES at each site. From then on the site is hot, and an access at it is traced only if its
 * word is watched. Shadow memory shows when threads share a word other than through starting and
 * joining each other. The word is then watched, and the host makes the run again.
 */
#ifndef BATON_POSIX_THINNING_H
#define BATON_POSIX_THINNING_H

#include "heap.h"

#pragma GCC visibility push(hidden)

#define WARM_EVENTS 8192
#define HOT_USES 64

/* The sampling interval for accesses that are left out. It is prime, to fit no loop's length. */
#define SAMPLE_INTERVAL 4099

/* Accesses at hot sites may fill only this part of the trace, to leave room for the rarer ones. */
#define HOT_SHARE 2

/* Each chunk of the shadow covers 64 MB. */
#define CHUNK_SHIFT 26
#define CHUNK_COUNT (1ul << (47 - CHUNK_SHIFT))
#define CELLS_PER_CHUNK (1ul << (CHUNK_SHIFT - 3))

/*
 * The shadow of one word: the segments that last wrote and read it. A segment is a stretch of one
 * thread's execution, which ends when that thread creates or joins another.
 */
struct cell {
	uint16_t writer;
	uint16_t reader;
};

#define SEVERAL_READERS 0x3fff
#define WATCHED 0xffff

extern struct cell **baton_chunks;
extern bool baton_is_thinning;

/* Each process has a shadow and segments of its own, and calls this at its start. */
void baton_prepare_thinning(void);

void baton_forget_shadow(uintptr_t address, size_t size);

/* Starts a segment of `thread` that comes after its last one, and after that of `other`, if any. */
void baton_begin_segment(struct thread *thread, const struct thread *other);

uint64_t baton_use_site_slowly(struct thread *self, uintptr_t pc);

/* Each returns whether the event matters to another thread, as far as is known. */
bool baton_shadow_access(struct thread *self, uintptr_t address, size_t size,
			 enum baton_record_kind kind, bool traced);
bool baton_shadow_allocation(struct thread *self, uintptr_t address, size_t size);

static inline struct site *first_site_for(struct thread *self, uintptr_t pc)
{
	return &self->sites[pc % MAX_SITES];
}

static inline bool is_hot(const struct thread *self, const struct site *site, uintptr_t pc)
{
	return self->events >= WARM_EVENTS && site->pc == pc && site->uses > HOT_USES;
}

/* Counts a use. Returns 0, or for a hot site what stands in for its count: see BATON_COUNT. */
static inline uint64_t baton_use_site(struct thread *self, uintptr_t pc)
{
	struct site *site = first_site_for(self, pc);

	if (self->events < WARM_EVENTS) {
		self->events++;
		return 0;
	}
	if (is_hot(self, site, pc))
		return WARM_EVENTS + ++site->uses;
	return baton_use_site_slowly(self, pc);
}

/* For a word that the thread has not been at yet: returns whether it may be left out. */
bool baton_claim_word(struct thread *self, uintptr_t address, bool writes);

static inline bool is_in_shadow_already(const struct thread *self, struct cell cell, bool writes)
{
	if (cell.writer == self->segment)
		return true;

	return !writes && (cell.reader == self->segment ||
			   (cell.reader == SEVERAL_READERS && cell.writer == self->earlier_writer));
}

/* For a hot access to a watched word: if there is no room for it, counts it and returns true. */
static inline bool baton_lose_access(struct thread *self, bool writes)
{
	if (baton_run->trace->count <= baton_run->capacity / HOT_SHARE)
		return false;

	baton_run->trace->lost_records++;
	self->wrote_unseen |= writes;
	return true;
}

static inline bool may_leave_out(struct thread *self, struct cell cell, uintptr_t address,
				 bool writes)
{
	if (is_in_shadow_already(self, cell, writes))
		return true;
	if (cell.writer == WATCHED)
		return baton_lose_access(self, writes);
	return baton_claim_word(self, address, writes);
}

/* The fast path: returns whether the access is dealt with. It does what baton_access() would. */
static inline bool baton_leave_out(struct thread *self, uintptr_t pc, uintptr_t address,
				   size_t size, bool writes)
{
	struct site *site = first_site_for(self, pc);
	const struct cell *chunk;

	if (!is_hot(self, site, pc) || (address & 7) + size > 8 || self->until_sample <= 1)
		return false;

	chunk = baton_chunks[(address >> CHUNK_SHIFT) % CHUNK_COUNT];
	if (!chunk || looks_freed(address))
		return false;
	if (!may_leave_out(self, chunk[(address >> 3) % CELLS_PER_CHUNK], address, writes))
		return false;

	self->until_sample--;
	site->uses++;
	return true;
}

#pragma GCC visibility pop

#endif
