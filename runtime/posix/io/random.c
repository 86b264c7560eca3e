// SPDX-License-Identifier: MIT OR GPL-2.0
#include "random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/*
 * libc reads a FILE without calling the interposed read(). So fopen("/dev/urandom") opens a file in
 * memory instead, which holds this many bytes.
 */
#define STREAM_SIZE (1ul << 20)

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

INTERPOSE ssize_t getrandom(void *buffer, size_t size, unsigned int flags)
{
	if (!baton_self)
		return REAL(getrandom)(buffer, size, flags);

	baton_fill_randomly(buffer, size);
	return (ssize_t)size;
}

INTERPOSE int getentropy(void *buffer, size_t size)
{
	const int error = REAL(getentropy)(buffer, size);

	if (baton_self && !error)
		baton_fill_randomly(buffer, size);
	return error;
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

bool baton_is_random_device(int descriptor)
{
	struct stat file = {0};

	baton_syscall(SYS_fstat, descriptor, (long)&file, 0, 0);
	return S_ISCHR(file.st_mode) &&
	       (file.st_rdev == makedev(1, 8) || file.st_rdev == makedev(1, 9));
}

static FILE *open_random_stream(void)
{
	const int descriptor = memfd_create("random", MFD_CLOEXEC);
	uint64_t words[512];

	for (size_t size = 0; size < STREAM_SIZE; size += sizeof(words)) {
		for (size_t index = 0; index < sizeof(words) / sizeof(*words); index++)
			words[index] = draw();
		if (pwrite(descriptor, words, sizeof(words), (off_t)size) < 0)
			return NULL;
	}
	return fdopen(descriptor, "r");
}

static bool reads_randomness(const char *path, const char *mode)
{
	CONTROLLED(self);

	return self && path && mode[0] == 'r' &&
	       (!strcmp(path, "/dev/urandom") || !strcmp(path, "/dev/random"));
}

INTERPOSE FILE *fopen(const char *path, const char *mode)
{
	return reads_randomness(path, mode) ? open_random_stream() : REAL(fopen)(path, mode);
}

INTERPOSE FILE *fopen64(const char *path, const char *mode)
{
	return reads_randomness(path, mode) ? open_random_stream() : REAL(fopen64)(path, mode);
}
