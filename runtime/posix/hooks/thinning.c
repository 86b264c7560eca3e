// SPDX-License-Identifier: MIT OR GPL-2.0
#include "thinning.h"
#include "../children/sharing.h"
#include "addresses.h"

#include <string.h>
#include <sys/mman.h>

/* Segment 0 is none. Past the last, all threads share one that follows no other. */
#define MAX_SEGMENTS 8192
#define OVERFLOW_SEGMENT (MAX_SEGMENTS - 1)

/* A flag beside the segment in a cell: no access to the word has been left out. */
#define ALL_TRACED 0x4000

#define MAX_SITE_PROBES 64
#define PAGE_CELLS (4096 / sizeof(struct cell))

/* An allocation of more words than this is traced without a look at them. */
#define LARGE_ALLOCATION_WORDS 8192

struct segment {
	/* Whether it follows every segment that there was when it began. */
	bool follows_all;
	/* The segments that it follows, itself included. */
	uint64_t follows[MAX_SEGMENTS / 64];
};

struct cell **baton_chunks;
bool baton_is_thinning;

static struct segment *segments;
static uint16_t segment_count;

/* How each segment began. Most runs are never thinned, so the rest is computed only on demand. */
static struct origin {
	/* The length of the trace then. */
	uint32_t start;
	uint16_t context;
	uint16_t parents[2];
} origins[MAX_SEGMENTS];

void baton_prepare_thinning(void)
{
	baton_chunks = (struct cell **)baton_reserve(CHUNK_COUNT * sizeof(struct cell *));
	segments = baton_reserve(MAX_SEGMENTS * sizeof(*segments));
	segment_count = 0;
	baton_is_thinning = false;
}

static bool follows(uint16_t later, uint16_t earlier)
{
	earlier &= ~ALL_TRACED;
	if (earlier == SEVERAL_READERS)
		return segments[later].follows_all && later == segment_count;
	return !earlier || (segments[later].follows[earlier / 64] >> (earlier % 64) & 1);
}

static void work_out_segment(uint16_t number)
{
	const struct origin *origin = &origins[number];
	struct segment *segment = &segments[number];
	int count = 0;

	segment->follows[number / 64] = 1ull << (number % 64);
	for (int word = 0; word <= number / 64; word++) {
		segment->follows[word] |= segments[origin->parents[0]].follows[word] |
					  segments[origin->parents[1]].follows[word];
		count += __builtin_popcountll(segment->follows[word]);
	}
	segment->follows_all = count == number;
}

void baton_begin_segment(struct thread *thread, const struct thread *other)
{
	if (segment_count + 1 == OVERFLOW_SEGMENT) {
		thread->segment = OVERFLOW_SEGMENT;
		return;
	}

	origins[++segment_count] = (struct origin){
		.start = (uint32_t)baton_run->trace->count,
		.context = thread->context.id,
		.parents = {thread->segment, other ? other->segment : 0},
	};
	thread->segment = segment_count;
	if (baton_is_thinning)
		work_out_segment(segment_count);
}

static inline struct cell *cell_of(uintptr_t word)
{
	struct cell **chunk = &baton_chunks[word / CELLS_PER_CHUNK % CHUNK_COUNT];

	if (!*chunk)
		*chunk = baton_reserve(CELLS_PER_CHUNK * sizeof(struct cell));
	return &(*chunk)[word % CELLS_PER_CHUNK];
}

static bool is_watched(uintptr_t word)
{
	return baton_mailbox->watched[word % BATON_WATCH_BITS / 8] >> (word % 8) & 1;
}

static bool is_all_traced(struct cell cell)
{
	return (!cell.writer || (cell.writer & ALL_TRACED)) &&
	       (!cell.reader || (cell.reader & ALL_TRACED));
}

static void watch(uintptr_t word, struct cell cell)
{
	baton_mailbox->watched[word % BATON_WATCH_BITS / 8] |= (uint8_t)(1 << (word % 8));
	baton_mailbox->watched_count++;
	baton_mailbox->status.newly_watched += !is_all_traced(cell);
}

static bool conflicts(struct cell cell, uint16_t segment, bool writes)
{
	return cell.writer == WATCHED || segment == OVERFLOW_SEGMENT ||
	       !follows(segment, cell.writer) || (writes && !follows(segment, cell.reader));
}

static inline bool touch(uintptr_t word, uint16_t segment, enum baton_record_kind kind, bool traced)
{
	struct cell *cell = cell_of(word);
	uint16_t tag;
	bool watched;

	if (cell->writer == WATCHED)
		return true;

	/* The shadow does not show what other processes do. */
	watched = is_watched(word) || (baton_is_shared && baton_rest_of_shared_mapping(word * 8));
	if (watched || conflicts(*cell, segment, kind != BATON_READ)) {
		if (!watched)
			watch(word, *cell);
		*cell = (struct cell){WATCHED, WATCHED};
		return true;
	}

	/*
	 * A free leaves no mark: any later use is a failure anyway, and most of it may be
	 * untouched.
	 */
	tag = traced && is_all_traced(*cell) ? ALL_TRACED : 0;
	if (kind == BATON_WRITE)
		*cell = (struct cell){segment | tag, 0};
	else if (kind == BATON_READ)
		cell->reader = (follows(segment, cell->reader) ? segment : SEVERAL_READERS) | tag;
	return false;
}

static bool touch_range(uint16_t segment, uintptr_t address, size_t size,
			enum baton_record_kind kind, bool traced)
{
	bool watched = false;

	for (uintptr_t word = address / 8; size && word <= (address + size - 1) / 8; word++)
		watched |= touch(word, segment, kind, traced);
	return watched;
}

bool baton_shadow_access(struct thread *self, uintptr_t address, size_t size,
			 enum baton_record_kind kind, bool traced)
{
	return touch_range(self->segment, address, size, kind, traced);
}

bool baton_claim_word(struct thread *self, uintptr_t address, bool writes)
{
	if (touch(address / 8, self->segment, writes ? BATON_WRITE : BATON_READ, false))
		return false;

	self->earlier_writer = cell_of(address / 8)->writer;
	return true;
}

void baton_forget_shadow(uintptr_t address, size_t size)
{
	const uintptr_t end = (address + size + 7) / 8;

	for (uintptr_t word = address / 8; word < end;) {
		const uintptr_t room = CELLS_PER_CHUNK - word % CELLS_PER_CHUNK;
		const uintptr_t count = end - word < room ? end - word : room;
		const uintptr_t whole = count - count % PAGE_CELLS;

		if (word % PAGE_CELLS == 0 && whole) {
			madvise(cell_of(word), whole * sizeof(struct cell), MADV_DONTNEED);
			word += whole;
		} else {
			*cell_of(word++) = (struct cell){0, 0};
		}
	}
}

bool baton_shadow_allocation(struct thread *self, uintptr_t address, size_t size)
{
	bool matters = size / 8 > LARGE_ALLOCATION_WORDS;

	for (uintptr_t word = address / 8; !matters && word < (address + size + 7) / 8; word++) {
		const struct cell cell = *cell_of(word);

		matters = is_watched(word) || conflicts(cell, self->segment, true);
	}

	baton_forget_shadow(address, size);
	return matters;
}

/* Up to here the trace is whole, so the shadow can be made from it. */
static void start_thinning(void)
{
	uint16_t current[BATON_MAX_CONTEXTS] = {0};
	uint16_t next = 1;

	baton_is_thinning = true;
	for (uint16_t number = 1; number <= segment_count; number++)
		work_out_segment(number);

	for (uint64_t index = 0; index < baton_run->trace->count; index++) {
		const struct baton_record *record = &baton_run->records[index];
		const uintptr_t address = baton_local_address(record->address);

		for (; next <= segment_count && origins[next].start <= index; next++)
			current[origins[next].context] = next;

		if (address && record->kind == BATON_ALLOCATE)
			baton_forget_shadow(address, record->size);
		else if (address && record->kind <= BATON_FREE)
			touch_range(current[record->context], address, record->size,
				    (enum baton_record_kind)record->kind, true);
	}
}

uint64_t baton_use_site_slowly(struct thread *self, uintptr_t pc)
{
	struct thread *const outside = baton_self;

	for (uintptr_t probe = 0; probe < MAX_SITE_PROBES; probe++) {
		struct site *site = first_site_for(self, pc + probe);

		if (site->pc && site->pc != pc)
			continue;

		site->pc = pc;
		if (++site->uses <= HOT_USES)
			return 0;

		if (!baton_is_thinning) {
			baton_self = NULL;
			start_thinning();
			baton_self = outside;
		}
		return WARM_EVENTS + site->uses;
	}
	return 0;
}
