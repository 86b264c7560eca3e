// SPDX-License-Identifier: MIT OR GPL-2.0
#include "mappings.h"
#include "../children/free.h"
#include "../children/sharing.h"
#include "../io/files.h"
#include "../process/modules.h"
#include "access.h"
#include "addresses.h"
#include "hooks.h"
#include "stacks.h"
#include "thinning.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

/* A larger one only reserves addresses, and its shadow would not fit. */
#define LARGEST_MAPPING (1ul << 30)

/* Each mapping of /dev/zero is new memory. */
static uint64_t object_of(const struct syscall *call)
{
	struct stat file = {0};

	if ((call->arguments[3] & MAP_ANONYMOUS) ||
	    baton_syscall(SYS_fstat, call->arguments[4], (long)&file, 0, 0) ||
	    S_ISCHR(file.st_mode))
		return 0;
	return identity_of(&file);
}

/* Mapping or unmapping such memory does not begin or end its life, as others may be using it. */
static bool has_other_mappings(uintptr_t address)
{
	return baton_is_shared ? baton_rest_of_shared_mapping(address)
			       : baton_file_mapped_at(address);
}

static void note_mapping(struct thread *self, uintptr_t address, size_t size)
{
	if (baton_is_shared && baton_has_lost_mappings())
		baton_free_children("it has too many shared mappings");
	if (size > LARGEST_MAPPING || baton_run->context_count == 1)
		return;

	if (baton_is_thinning)
		baton_shadow_allocation(self, address, size);
	if (has_other_mappings(address))
		return;

	baton_flush_calls(self);
	baton_note(&self->context, BATON_ALLOCATE, BATON_PAGES, self->pc,
		   baton_trace_address((void *)address), size);
}

long baton_map(struct thread *self, const struct syscall *call)
{
	const struct file_use use = {{OTHER, OTHER, OTHER, OTHER, CHANGES}, false};
	const size_t size = call->arguments[1];
	long address;

	if (!(call->arguments[3] & MAP_ANONYMOUS))
		baton_begin_file_call(self, call, &use);

	address = baton_perform(call);
	if ((call->arguments[2] & PROT_EXEC) && baton_is_in_loader(self->site))
		baton_modules_have_changed = true;
	if (address < 0)
		return address;

	baton_remove_mappings(address, size);
	if (call->arguments[3] & MAP_SHARED)
		baton_add_shared_mapping(address, size, object_of(call), call->arguments[5]);
	note_mapping(self, address, size);
	return address;
}

long baton_remap(struct thread *self __attribute__((unused)), const struct syscall *call)
{
	const long address = baton_perform(call);

	if (address >= 0)
		baton_move_mapping(call->arguments[0], call->arguments[1], address,
				   call->arguments[2]);
	return address;
}

long baton_unmap(struct thread *self, const struct syscall *call)
{
	const long error = baton_perform(call);

	/* The file's inode may now be free, and the next file to have it follows all that came
	 * before. */
	if (!error && baton_file_mapped_at(call->arguments[0]))
		baton_touch_mapped_file(self, baton_file_mapped_at(call->arguments[0]), true);

	if (baton_is_in_loader(self->site))
		baton_modules_have_changed = true;
	if (!error)
		baton_remove_mappings(call->arguments[0],
				      call->number == SYS_shmdt
					      ? baton_rest_of_shared_mapping(call->arguments[0])
					      : (size_t)call->arguments[1]);
	return error;
}

long baton_attach_segment(struct thread *self, const struct syscall *call)
{
	const long address = baton_perform(call);
	struct shmid_ds segment = {0};

	if (address < 0)
		return address;

	baton_syscall(SYS_shmctl, call->arguments[0], IPC_STAT, (long)&segment, 0);
	baton_remove_mappings(address, segment.shm_segsz);
	baton_add_shared_mapping(address, segment.shm_segsz, baton_mix(2, call->arguments[0]), 0);
	note_mapping(self, address, segment.shm_segsz);
	return address;
}

/* A library may hold a lock of the allocator's, so only the program's own calls are points. */
static bool is_point(const struct thread *self, size_t size)
{
	uint64_t code_address;

	return self && size <= LARGEST_MAPPING &&
	       baton_locate(self->site, &code_address) == CODE_OF_PROGRAM;
}

INTERPOSE int munmap(void *address, size_t size)
{
	CONTROLLED(self);

	if (!self)
		return REAL(munmap)(address, size);

	if (is_point(self, size) && has_other_mappings((uintptr_t)address))
		baton_unchecked_access(self, address, size, BATON_WRITE);
	else if (is_point(self, size))
		baton_access(self, address, size, BATON_FREE, BATON_PAGES);
	return (int)with_errno(baton_unmap(
		self, &(struct syscall){SYS_munmap, {(long)address, (long)size}, NULL}));
}

/* Whether another thread's access faults, or what it reads, depends on its order with such a call.
 */
static void before_change_to_pages(uintptr_t pc, const void *address, size_t size)
{
	CONTROLLED_AT(self, pc);

	if (is_point(self, size))
		baton_unchecked_access(self, address, size, BATON_WRITE);
}

INTERPOSE int mprotect(void *address, size_t size, int protection)
{
	before_change_to_pages(CALLER, address, size);
	return REAL(mprotect)(address, size, protection);
}

INTERPOSE int madvise(void *address, size_t size, int advice)
{
	if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)
		before_change_to_pages(CALLER, address, size);
	return REAL(madvise)(address, size, advice);
}

INTERPOSE void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
	va_list list;
	void *wanted;

	va_start(list, flags);
	wanted = va_arg(list, void *);
	va_end(list);

	before_change_to_pages(CALLER, address, old_size);
	return REAL(mremap)(address, old_size, size, flags, wanted);
}
