// SPDX-License-Identifier: MIT OR GPL-2.0
#include "random.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

#define RANDOM_DEVICE "_ZNSt13random_device9_M_getvalEv"

unsigned int draw_from_device(void *device) __asm__(RANDOM_DEVICE);
uint32_t arc4random(void);
void arc4random_buf(void *buffer, size_t size);
uint32_t arc4random_uniform(uint32_t limit);

static uint64_t draw(void)
{
	struct thread *self = baton_this_thread;

	return baton_mix(baton_mix(baton_mix(1, self->context.id), ++self->draws), 0);
}

void baton_fill_randomly(void *buffer, size_t size)
{
	uint64_t word = 0;

	for (size_t index = 0; index < size; index++) {
		word = index % sizeof(word) ? word >> 8 : draw();
		((uint8_t *)buffer)[index] = (uint8_t)word;
	}
}

long baton_getrandom(struct thread *self __attribute__((unused)), const struct syscall *call)
{
	baton_fill_randomly((void *)call->arguments[0], call->arguments[1]);
	return call->arguments[1];
}

INTERPOSE uint32_t arc4random(void)
{
	return baton_self ? (uint32_t)draw() : REAL(arc4random)();
}

INTERPOSE void arc4random_buf(void *buffer, size_t size)
{
	if (baton_self)
		baton_fill_randomly(buffer, size);
	else
		REAL(arc4random_buf)(buffer, size);
}

INTERPOSE uint32_t arc4random_uniform(uint32_t limit)
{
	return baton_self && limit ? (uint32_t)(draw() % limit) : REAL(arc4random_uniform)(limit);
}

/* std::random_device, which would ask the CPU. */
INTERPOSE unsigned int draw_from_device(void *device)
{
	if (baton_self)
		return (unsigned int)draw();
	return REAL_NAMED(draw_from_device, RANDOM_DEVICE)(device);
}

bool baton_is_random_device(const struct stat *file)
{
	return S_ISCHR(file->st_mode) &&
	       (file->st_rdev == makedev(1, 8) || file->st_rdev == makedev(1, 9));
}
