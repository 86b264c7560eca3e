/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Finds uses after free and double frees, on top of whatever allocator the program has. free()
 * fills the block with POISON and puts it into a quarantine, so that it is not reused for a while.
 * An access then only has to look at its own bytes, and the quarantine is searched only if they
 * hold POISON. The words just after a live block hold it too, which finds overflows.
 */
#ifndef BATON_POSIX_HEAP_H
#define BATON_POSIX_HEAP_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* What a freed block is filled with. As an address it is not canonical, so using it faults. */
#define POISON 0xdeadba70f4eed00dull

extern bool baton_has_own_allocator;

void baton_prepare_heap(void);

/* Ends the run if the address lies in a freed block. */
void baton_check_freed(struct thread *self, uintptr_t address, enum baton_ending_kind kind);

/* For a use of a word that holds POISON: the same, and also if it lies just after a live block. */
void baton_check_poisoned(struct thread *self, uintptr_t address);

static inline bool looks_freed(uintptr_t address)
{
	return *(const volatile uint64_t *)(address & ~7ul) == POISON;
}

static inline void baton_check_use(struct thread *self, const volatile void *address)
{
	if (looks_freed((uintptr_t)address))
		baton_check_poisoned(self, (uintptr_t)address);
}

#pragma GCC visibility pop

#endif
