// SPDX-License-Identifier: MIT OR GPL-2.0
#include "vmalloc.h"

#include <linux/mm.h>
#include <linux/vmalloc.h>

struct baton_unmapped baton_unmapped;

/* The area's own record is behind a lock that a stopped context may hold. A guard page ends it. */
static unsigned long mapped_size(const void *area)
{
	unsigned long size = 0;

	while (vmalloc_to_page(area + size))
		size += PAGE_SIZE;
	return size;
}

static void note_unmapping(unsigned long begin, unsigned long end)
{
	if (baton_unmapped.size) {
		end = max(end, baton_unmapped.begin + baton_unmapped.size);
		begin = min(begin, baton_unmapped.begin);
	}
	baton_unmapped = (struct baton_unmapped){begin, end - begin};
}

static void stop_before_unmapping(const void *area, unsigned long pc)
{
	struct baton_thread *thread = baton_traced();
	unsigned long size;

	if (!thread)
		return;

	baton_mute(thread);
	if (is_vmalloc_addr(area)) {
		size = max(mapped_size(area), PAGE_SIZE);
		baton_point(thread->context, BATON_FREE, 0, pc, (u64)area, size);
		note_unmapping((unsigned long)area, (unsigned long)area + size);
	}
	baton_unmute(thread);
}

#define WRAP_UNMAPPING(name)                           \
	BATON_WRAP(void, name, const void *area)       \
	{                                              \
		stop_before_unmapping(area, _RET_IP_); \
		__real_##name(area);                   \
	}

WRAP_UNMAPPING(vfree)
WRAP_UNMAPPING(vunmap)
