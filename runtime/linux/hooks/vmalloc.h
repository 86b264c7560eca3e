/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Frees of vmalloc memory. KASAN does not check that unless it is configured to, so a use after the
 * free shows as a page fault. The kernel flushes the TLBs only much later, and until then a CPU
 * that has used the page before would get no fault. So an access to such a page flushes it first.
 */
#ifndef BATON_LINUX_VMALLOC_H
#define BATON_LINUX_VMALLOC_H

#include <asm/tlbflush.h>

#include "../runtime.h"

/* A range that covers all that this run has unmapped. Only the holder uses it. */
struct baton_unmapped {
	unsigned long begin;
	unsigned long size;
};

extern struct baton_unmapped baton_unmapped;

static __always_inline void baton_flush_if_unmapped(unsigned long address)
{
	if (unlikely(address - baton_unmapped.begin < baton_unmapped.size))
		flush_tlb_one_kernel(address);
}

#endif
