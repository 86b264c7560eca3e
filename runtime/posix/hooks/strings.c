// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * memcpy(), strlen() and the like. libc is not instrumented, so their accesses are reported here.
 */
#include "access.h"
#include "heap.h"

#include <string.h>
#include <strings.h>

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room);
void *__memmove_chk(void *to, const void *from, size_t size, size_t room);
void *__memset_chk(void *to, int byte, size_t size, size_t room);

static void reads(struct thread *self, const void *address, size_t size)
{
	if (self && !self->for_libc)
		baton_access(self, address, size, BATON_READ, BATON_BULK);
}

static void writes(struct thread *self, const void *address, size_t size)
{
	if (self && !self->for_libc)
		baton_access(self, address, size, BATON_WRITE, BATON_BULK);
}

/* Both points come first, so the copy itself is one step, which sees any write up to then. */
static void copies(struct thread *self, void *to, const void *from, size_t size)
{
	reads(self, from, size);
	writes(self, to, size);
	if (self && size)
		baton_check_use(self, from);
}

/* The bytes of a string, with its end, but no more than `limit`. */
static size_t extent(const struct thread *self, const char *text, size_t limit)
{
	const size_t length = self ? REAL(strnlen)(text, limit) : 0;

	return length < limit ? length + 1 : limit;
}

static void compares(struct thread *self, const char *one, const char *other, size_t limit)
{
	size_t size = 0;

	while (self && size < limit) {
		size++;
		if (one[size - 1] != other[size - 1] || !one[size - 1])
			break;
	}
	reads(self, one, size);
	reads(self, other, size);
}

#define COPY_CALL(name)                                               \
	INTERPOSE void *name(void *to, const void *from, size_t size) \
	{                                                             \
		CONTROLLED(self);                                     \
                                                                      \
		copies(self, to, from, size);                         \
		return REAL(name)(to, from, size);                    \
	}

#define CHECKED_COPY_CALL(name)                                                    \
	INTERPOSE void *name(void *to, const void *from, size_t size, size_t room) \
	{                                                                          \
		CONTROLLED(self);                                                  \
                                                                                   \
		copies(self, to, from, size);                                      \
		return REAL(name)(to, from, size, room);                           \
	}

#define STRING_COPY_CALL(name)                                        \
	INTERPOSE char *name(char *to, const char *from)              \
	{                                                             \
		CONTROLLED(self);                                     \
                                                                      \
		copies(self, to, from, extent(self, from, SIZE_MAX)); \
		return REAL(name)(to, from);                          \
	}

#define COMPARE_CALL(name)                                                  \
	INTERPOSE int name(const void *one, const void *other, size_t size) \
	{                                                                   \
		CONTROLLED(self);                                           \
                                                                            \
		reads(self, one, size);                                     \
		reads(self, other, size);                                   \
		return REAL(name)(one, other, size);                        \
	}

COPY_CALL(memmove)
COPY_CALL(memcpy)
COPY_CALL(mempcpy)
CHECKED_COPY_CALL(__memcpy_chk)
CHECKED_COPY_CALL(__memmove_chk)
STRING_COPY_CALL(strcpy)
STRING_COPY_CALL(stpcpy)
COMPARE_CALL(memcmp)
COMPARE_CALL(bcmp)

INTERPOSE void *memset(void *to, int byte, size_t size)
{
	CONTROLLED(self);

	writes(self, to, size);
	return REAL(memset)(to, byte, size);
}

INTERPOSE void *__memset_chk(void *to, int byte, size_t size, size_t room)
{
	CONTROLLED(self);

	writes(self, to, size);
	return REAL(__memset_chk)(to, byte, size, room);
}

INTERPOSE void bzero(void *to, size_t size)
{
	CONTROLLED(self);

	writes(self, to, size);
	REAL(memset)(to, 0, size);
}

INTERPOSE void *memchr(const void *bytes, int byte, size_t size)
{
	CONTROLLED(self);
	const char *found = self ? REAL(memchr)(bytes, byte, size) : NULL;

	reads(self, bytes, found ? (size_t)(found - (const char *)bytes) + 1 : size);
	return REAL(memchr)(bytes, byte, size);
}

INTERPOSE size_t strlen(const char *text)
{
	CONTROLLED(self);

	reads(self, text, extent(self, text, SIZE_MAX));
	return REAL(strlen)(text);
}

INTERPOSE size_t strnlen(const char *text, size_t limit)
{
	CONTROLLED(self);

	reads(self, text, extent(self, text, limit));
	return REAL(strnlen)(text, limit);
}

INTERPOSE char *strchr(const char *text, int letter)
{
	CONTROLLED(self);

	reads(self, text, self ? (size_t)(strchrnul(text, letter) - text) + 1 : 0);
	return REAL(strchr)(text, letter);
}

INTERPOSE int strcmp(const char *one, const char *other)
{
	CONTROLLED(self);

	compares(self, one, other, SIZE_MAX);
	return REAL(strcmp)(one, other);
}

INTERPOSE int strncmp(const char *one, const char *other, size_t limit)
{
	CONTROLLED(self);

	compares(self, one, other, limit);
	return REAL(strncmp)(one, other, limit);
}

INTERPOSE char *strncpy(char *to, const char *from, size_t size)
{
	CONTROLLED(self);

	reads(self, from, extent(self, from, size));
	writes(self, to, size);
	return REAL(strncpy)(to, from, size);
}

INTERPOSE char *strcat(char *to, const char *from)
{
	CONTROLLED(self);
	const size_t present = extent(self, to, SIZE_MAX);

	reads(self, to, present);
	copies(self, to + present - 1, from, extent(self, from, SIZE_MAX));
	return REAL(strcat)(to, from);
}
