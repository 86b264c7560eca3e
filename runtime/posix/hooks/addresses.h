/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The address that the trace has for a byte is the same in each process that can reach that byte,
 * and belongs to no other byte. So conflicts, locks and waits need not know about processes.
 *
 *  - Private memory keeps its address, with the number of its address space in the top bits.
 *  - Each file or anonymous object that is mapped as shared has a range of its own, wherever and
 *    however often it is mapped.
 */
#ifndef BATON_POSIX_ADDRESSES_H
#define BATON_POSIX_ADDRESSES_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

#define LOCAL_ADDRESS_BITS ((1ull << BATON_SPACE_SHIFT) - 1)

/* Whether any address of this process differs from the trace's. */
extern bool baton_translates;

uint64_t baton_translate(uintptr_t address);

/* An address that has been translated already stays as it is, and so does a pseudo-address. */
static inline uint64_t baton_trace_address(const volatile void *address)
{
	return baton_translates ? baton_translate((uintptr_t)address) : (uintptr_t)address;
}

/* The other way round. It is 0 for what this process has not mapped. */
uintptr_t baton_local_address(uint64_t trace_address);

/* Returns the bits of a new address space, which `is_foreign` if it runs another program. */
uint64_t baton_new_space(bool is_foreign);

/* `object` tells files apart, and is 0 for a new anonymous one. */
void baton_add_shared_mapping(uintptr_t begin, size_t size, uint64_t object, uint64_t offset);
/* Such a mapping shows later changes to its file, in the pages that it has not written to. */
void baton_add_private_mapping(uintptr_t begin, size_t size, uint64_t object);
void baton_inherit_private_mappings(const struct process *parent);
void baton_move_mapping(uintptr_t from, size_t old_size, uintptr_t to, size_t size);
void baton_remove_mappings(uintptr_t begin, size_t size);

/* A system call on a file conflicts with each access to a mapping of it. */
void baton_touch_mapped_file(struct thread *self, uint64_t object, bool changes);

static inline uint32_t record_size(uint64_t size)
{
	return size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
}

/* The size from here to the end of a shared mapping, or 0 for private memory. */
size_t baton_rest_of_shared_mapping(uintptr_t address);

/* The `object` of a shared mapping, or 0. */
uint64_t baton_file_mapped_at(uintptr_t address);

/* Whether there have been more mappings than can be told apart. */
bool baton_has_lost_mappings(void);

/* Other processes may use them from now on, so no access to them may be left out. */
void baton_watch_shared_mappings(void);

#pragma GCC visibility pop

#endif
