// SPDX-License-Identifier: MIT OR GPL-2.0
/* For the code that runs before KASAN does: see pvh.mk. */
#include <linux/init.h>
#include <linux/types.h>

int baton_early_memcmp(const void *one, const void *other, size_t size);

int __init baton_early_memcmp(const void *one, const void *other, size_t size)
{
	const u8 *left = one;
	const u8 *right = other;

	for (size_t index = 0; index < size; index++) {
		if (left[index] != right[index])
			return left[index] - right[index];
	}
	return 0;
}
