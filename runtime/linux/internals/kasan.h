/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* KASAN's internals, as far as the runtime uses them. */
#ifndef BATON_KASAN_H
#define BATON_KASAN_H

#include <linux/kasan.h>

#include "../../../../mm/kasan/kasan.h"
#include "../compat/compat.h"

static __always_inline bool baton_check_range(const void *pointer, size_t size, bool write,
					      unsigned long pc)
{
	return kasan_check_range((baton_kasan_address)pointer, size, write, pc);
}

#endif
