// SPDX-License-Identifier: MIT OR GPL-2.0
#include "mappings.h"
#include "../process/modules.h"
#include "access.h"
#include "stacks.h"
#include "thinning.h"

#include <sys/mman.h>

/* A larger one only reserves addresses, and its shadow would not fit. */
#define LARGEST_MAPPING (1ul << 30)

long baton_map(struct thread *self, const struct syscall *call)
{
	const long address = baton_perform(call);
	const size_t size = call->arguments[1];

	if ((call->arguments[2] & PROT_EXEC) && baton_is_in_loader(self->site))
		baton_modules_have_changed = true;
	if (address < 0 || size > LARGEST_MAPPING || baton_run.context_count == 1)
		return address;

	if (baton_is_thinning)
		baton_shadow_allocation(self, address, size);
	baton_flush_calls(self);
	baton_note(&self->context, BATON_ALLOCATE, BATON_PAGES, self->pc, address, size);
	return address;
}

long baton_unmap(struct thread *self, const struct syscall *call)
{
	if (baton_is_in_loader(self->site))
		baton_modules_have_changed = true;
	return baton_perform(call);
}

/* A library may hold a lock of the allocator's, so only the program's own call is a point. */
INTERPOSE int munmap(void *address, size_t size)
{
	CONTROLLED(self);
	uint64_t code_address;

	if (self && size <= LARGEST_MAPPING &&
	    baton_locate(self->site, &code_address) == CODE_OF_PROGRAM)
		baton_access(self, address, size, BATON_FREE, BATON_PAGES);
	return REAL(munmap)(address, size);
}
