// SPDX-License-Identifier: MIT OR GPL-2.0
#include "mappings.h"
#include "../children/free.h"
#include "../children/sharing.h"
#include "../io/file_times.h"
#include "../io/files.h"
#include "../process/modules.h"
#include "access.h"
#include "addresses.h"
#include "stacks.h"
#include "thinning.h"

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

/* Whether another thread's access faults, or what it reads, depends on its order with the call. */
static void before_change_to_pages(struct thread *self, uintptr_t address, size_t size)
{
	if (baton_run->context_count == 1 || size > LOCAL_ADDRESS_BITS)
		return;

	baton_unchecked_access(self, (const void *)address, record_size(size), BATON_WRITE);
	for (size_t done = UINT32_MAX; done < size; done += UINT32_MAX)
		baton_note(&self->context, BATON_ORDER, BATON_RELEASES, 0,
			   baton_trace_address((const void *)(address + done)),
			   record_size(size - done));
}

/* libc makes these calls only on memory of its own, and may hold a lock of its allocator's. */
static void before_call_on_pages(struct thread *self, const struct syscall *call)
{
	if (!self->for_libc)
		before_change_to_pages(self, call->arguments[0], call->arguments[1]);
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
	const long flags = call->arguments[3];
	const bool is_of_loader = baton_is_in_loader(self->site);
	long address;

	if ((flags & MAP_FIXED) && !is_of_loader)
		before_change_to_pages(self, call->arguments[0], size);
	if (!(flags & MAP_ANONYMOUS))
		baton_begin_file_call(self, call, &use);

	address = baton_perform(call);
	if ((call->arguments[2] & PROT_EXEC) && is_of_loader)
		baton_modules_have_changed = true;
	if (address < 0)
		return address;

	baton_remove_mappings(address, size);
	if (flags & MAP_SHARED)
		baton_add_shared_mapping(address, size, object_of(call), call->arguments[5]);
	else if (!is_of_loader && object_of(call))
		baton_add_private_mapping(address, size, object_of(call));

	/* Another thread may go on using those addresses, so they are no new object. */
	if (!(flags & MAP_FIXED) || (flags & MAP_SHARED))
		note_mapping(self, address, size);
	return address;
}

long baton_remap(struct thread *self, const struct syscall *call)
{
	long address;

	before_call_on_pages(self, call);
	if (call->arguments[3] & MREMAP_FIXED)
		before_change_to_pages(self, call->arguments[4], call->arguments[2]);

	address = baton_perform(call);
	if (address >= 0)
		baton_move_mapping(call->arguments[0], call->arguments[1], address,
				   call->arguments[2]);
	return address;
}

long baton_protect(struct thread *self, const struct syscall *call)
{
	before_call_on_pages(self, call);
	return baton_perform(call);
}

long baton_write_back(struct thread *self __attribute__((unused)), const struct syscall *call)
{
	if (baton_file_mapped_at(call->arguments[0]))
		baton_stamp_mapped_file(baton_file_mapped_at(call->arguments[0]));
	return baton_perform(call);
}

long baton_advise(struct thread *self, const struct syscall *call)
{
	const long advice = call->arguments[2];

	if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)
		before_call_on_pages(self, call);
	return baton_perform(call);
}

/* A library without hooks may order its call after the last use in a way that is not seen. */
static bool is_free(const struct thread *self, uintptr_t address, size_t size)
{
	uint64_t code_address;

	return size <= LARGEST_MAPPING && !has_other_mappings(address) &&
	       baton_locate(self->site, &code_address) == CODE_OF_PROGRAM;
}

long baton_unmap(struct thread *self, const struct syscall *call)
{
	const uintptr_t address = call->arguments[0];
	const bool is_segment = call->number == SYS_shmdt;
	const size_t size =
		is_segment ? baton_rest_of_shared_mapping(address) : (size_t)call->arguments[1];
	long error;

	if (is_free(self, address, size))
		baton_access(self, (const void *)address, size, BATON_FREE, BATON_PAGES);
	else if (is_segment || !self->for_libc)
		before_change_to_pages(self, address, size);

	if (baton_is_in_loader(self->site))
		baton_modules_have_changed = true;
	error = baton_perform(call);
	if (error)
		return error;

	/* The file's inode may now be free, and the next file to have it follows all before it. */
	if (baton_file_mapped_at(address))
		baton_touch_mapped_file(self, baton_file_mapped_at(address), true);
	baton_remove_mappings(address, size);
	return 0;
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
