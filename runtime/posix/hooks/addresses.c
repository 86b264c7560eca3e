// SPDX-License-Identifier: MIT OR GPL-2.0
#include "addresses.h"
#include "../children/sharing.h"
#include "thinning.h"

#include <string.h>

#define MAX_MAPPINGS 256
#define MAX_OBJECTS 1024
#define MAX_VIEWS 1024

/* The objects' ranges follow the address spaces, and each has 2^46 bytes. */
#define FIRST_OBJECT (2 * BATON_FOREIGN_SPACE)
#define OBJECT_SHIFT 46

struct mapping {
	uintptr_t begin;
	uintptr_t end;
	uint64_t trace_begin;
};

/* A private mapping of a file. It stays listed until all of it is unmapped in one call. */
struct view {
	uint64_t object;
	uint64_t trace_begin;
	uint64_t size;
};

bool baton_translates;

static struct mapping mappings[MAX_MAPPINGS];
static uint32_t mapping_count;

static RUN_WIDE uint64_t objects[MAX_OBJECTS];
/* How far into each object any mapping has reached. */
static RUN_WIDE uint64_t object_sizes[MAX_OBJECTS];
static RUN_WIDE uint32_t object_count;
static RUN_WIDE struct view views[MAX_VIEWS];
static RUN_WIDE uint32_t view_count;
static RUN_WIDE uint64_t space_count;
static RUN_WIDE bool has_lost_mappings;

static const struct mapping *mapping_at(uintptr_t address)
{
	for (const struct mapping *mapping = mappings; mapping < mappings + mapping_count;
	     mapping++) {
		if (address >= mapping->begin && address < mapping->end)
			return mapping;
	}
	return NULL;
}

uint64_t baton_translate(uintptr_t address)
{
	const struct mapping *mapping = mapping_at(address);

	if (mapping)
		return mapping->trace_begin + (address - mapping->begin);
	if (address < PAGE || address > LOCAL_ADDRESS_BITS ||
	    (address >= RUN_ADDRESS && address < THREADS_ADDRESS))
		return address;
	return address | baton_process->space;
}

uintptr_t baton_local_address(uint64_t trace_address)
{
	if ((trace_address & ~LOCAL_ADDRESS_BITS) == baton_process->space)
		return trace_address & LOCAL_ADDRESS_BITS;

	for (const struct mapping *mapping = mappings; mapping < mappings + mapping_count;
	     mapping++) {
		if (trace_address - mapping->trace_begin < mapping->end - mapping->begin)
			return mapping->begin + (trace_address - mapping->trace_begin);
	}
	return 0;
}

/* When the numbers wrap around, the space that had one before has long been gone. */
uint64_t baton_new_space(bool is_foreign)
{
	const uint64_t number = space_count++ % (BATON_SPACES - 1) + 1;

	return number << BATON_SPACE_SHIFT | (is_foreign ? BATON_FOREIGN_SPACE : 0);
}

static void lose_mapping(void)
{
	has_lost_mappings = true;
	baton_note_outside(BATON_OUTSIDE_MAPPINGS);
}

static void add_mapping(struct mapping mapping)
{
	if (mapping_count == MAX_MAPPINGS)
		lose_mapping();
	else
		mappings[mapping_count++] = mapping;
	baton_translates = true;
}

/* Which mappings other processes still have is not known. */
static bool is_mapped_as_shared(uint64_t object)
{
	for (uint64_t number = 0; baton_is_shared && number < object_count; number++) {
		if (objects[number] == object)
			return true;
	}
	for (uint32_t index = 0; index < mapping_count; index++) {
		if (baton_file_mapped_at(mappings[index].begin) == object)
			return true;
	}
	return false;
}

/* A store to a shared mapping shows in a private one, and nothing makes those accesses conflict. */
static void check_for_both_kinds(uint64_t object)
{
	for (const struct view *view = views; view < views + view_count; view++) {
		if (view->object == object && is_mapped_as_shared(object))
			baton_note_outside(BATON_OUTSIDE_MIXED_MAPPINGS);
	}
}

static uintptr_t end_of(uintptr_t begin, size_t size)
{
	return (begin + size + PAGE - 1) / PAGE * PAGE;
}

void baton_add_shared_mapping(uintptr_t begin, size_t size, uint64_t object, uint64_t offset)
{
	uint64_t number = 0;

	while (number < object_count && (!object || objects[number] != object))
		number++;
	if (number == MAX_OBJECTS) {
		lose_mapping();
		return;
	}

	if (number == object_count)
		objects[object_count++] = object;
	if (object_sizes[number] < offset + size)
		object_sizes[number] = offset + size;
	add_mapping((struct mapping){begin, end_of(begin, size),
				     FIRST_OBJECT + (number << OBJECT_SHIFT) + offset});
	check_for_both_kinds(object);
}

static void add_view(struct view added)
{
	for (const struct view *view = views; view < views + view_count; view++) {
		if (!memcmp(view, &added, sizeof(added)))
			return;
	}

	if (view_count == MAX_VIEWS)
		lose_mapping();
	else
		views[view_count++] = added;
}

void baton_add_private_mapping(uintptr_t begin, size_t size, uint64_t object)
{
	add_view((struct view){object, baton_trace_address((const void *)begin), size});
	check_for_both_kinds(object);
}

void baton_inherit_private_mappings(const struct process *parent)
{
	for (uint32_t index = view_count; index-- > 0;) {
		const struct view view = views[index];

		if ((view.trace_begin & ~LOCAL_ADDRESS_BITS) == parent->space)
			baton_add_private_mapping(view.trace_begin & LOCAL_ADDRESS_BITS, view.size,
						  view.object);
	}
}

void baton_touch_mapped_file(struct thread *self, uint64_t object, bool changes)
{
	for (uint64_t number = 0; number < object_count; number++) {
		if (objects[number] == object)
			baton_note(&self->context, BATON_ORDER,
				   BATON_ACQUIRES | (changes ? BATON_RELEASES : 0), 0,
				   FIRST_OBJECT + (number << OBJECT_SHIFT),
				   record_size(object_sizes[number]));
	}

	for (const struct view *view = views; changes && view < views + view_count; view++) {
		if (view->object == object)
			baton_note(&self->context, BATON_ORDER, BATON_RELEASES, 0,
				   view->trace_begin, record_size(view->size));
	}
}

void baton_move_mapping(uintptr_t from, size_t old_size, uintptr_t to, size_t size)
{
	const uint64_t trace_begin = mapping_at(from) ? baton_translate(from) : 0;
	uint64_t viewed = 0;

	for (const struct view *view = views; view < views + view_count; view++) {
		if (baton_trace_address((const void *)from) - view->trace_begin < view->size)
			viewed = view->object;
	}

	baton_remove_mappings(from, old_size);
	baton_remove_mappings(to, size);
	if (trace_begin)
		add_mapping((struct mapping){to, end_of(to, size), trace_begin});
	else if (viewed)
		baton_add_private_mapping(to, size, viewed);
}

void baton_remove_mappings(uintptr_t begin, size_t size)
{
	const uintptr_t end = end_of(begin, size);

	for (uint32_t index = view_count; index-- > 0;) {
		const uintptr_t first = baton_local_address(views[index].trace_begin);

		if (first >= begin && first + views[index].size <= end)
			views[index] = views[--view_count];
	}

	for (uint32_t index = mapping_count; size && index-- > 0;) {
		const struct mapping old = mappings[index];

		if (old.end <= begin || old.begin >= end)
			continue;

		mappings[index] = mappings[--mapping_count];
		if (old.begin < begin)
			add_mapping((struct mapping){old.begin, begin, old.trace_begin});
		if (old.end > end)
			add_mapping((struct mapping){end, old.end,
						     old.trace_begin + (end - old.begin)});
	}
}

size_t baton_rest_of_shared_mapping(uintptr_t address)
{
	const struct mapping *mapping = mapping_at(address);

	return mapping ? mapping->end - address : 0;
}

uint64_t baton_file_mapped_at(uintptr_t address)
{
	return mapping_at(address)
		       ? objects[(baton_translate(address) - FIRST_OBJECT) >> OBJECT_SHIFT]
		       : 0;
}

bool baton_has_lost_mappings(void)
{
	return has_lost_mappings;
}

void baton_watch_shared_mappings(void)
{
	for (uint32_t index = 0; baton_is_thinning && index < mapping_count; index++)
		baton_forget_shadow(mappings[index].begin,
				    mappings[index].end - mappings[index].begin);
}
