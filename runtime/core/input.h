/* SPDX-License-Identifier: MIT OR GPL-2.0 */
#ifndef BATON_INPUT_H
#define BATON_INPUT_H

#include "../abi.h"

#include <stddef.h>

/* What baton_input() of baton.h does, in a program and in the guest. */
static inline void baton_read_input(struct baton_input *input, unsigned char *buffer, size_t size,
				    size_t offset)
{
	const size_t given = input->size < BATON_MAX_INPUT ? input->size : BATON_MAX_INPUT;
	const size_t left = offset < given ? given - offset : 0;

	for (size_t index = 0; index < size; index++)
		buffer[index] = index < left ? input->bytes[offset + index] : 0;

	if (offset < BATON_MAX_INPUT && offset + size > input->read)
		input->read = offset + size < BATON_MAX_INPUT ? offset + size : BATON_MAX_INPUT;
}

#endif
