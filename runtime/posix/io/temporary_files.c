// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * mkstemp() and its kin. libc draws their names from the real clock, so each run would have other
 * ones, and a directory would list them in another order.
 */
#include "random.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PLACEHOLDER "XXXXXX"
#define NAME_LENGTH (sizeof(PLACEHOLDER) - 1)

/* Tests that run side by side must not draw the same names, so these depend on the command. */
static uint64_t hash_of_command(void)
{
	const long file = baton_syscall(SYS_open, (long)"/proc/self/cmdline", O_RDONLY, 0, 0);
	char command[1024] = "";
	const long size = baton_syscall(SYS_read, file, (long)command, sizeof(command), 0);
	uint64_t hash = 0;

	baton_syscall(SYS_close, file, 0, 0, 0);
	for (long index = 0; index < size; index++)
		hash = baton_mix(hash, (uint8_t)command[index]);
	return hash;
}

/* Returns false if the template has no placeholder there. Otherwise the name is not in use. */
static bool draw_name(char *template, int suffix_length)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
	const size_t end = strlen(template) - suffix_length;
	struct stat file;

	if (!baton_self || suffix_length < 0 || strlen(template) < NAME_LENGTH + suffix_length ||
	    strncmp(template + end - NAME_LENGTH, PLACEHOLDER, NAME_LENGTH) != 0)
		return false;

	do {
		uint64_t bits;

		baton_fill_randomly(&bits, sizeof(bits));
		bits = baton_mix(bits, hash_of_command());
		for (size_t place = end - NAME_LENGTH; place < end; place++) {
			template[place] = letters[bits % (sizeof(letters) - 1)];
			bits /= sizeof(letters) - 1;
		}
	} while (!baton_syscall(SYS_lstat, (long)template, (long)&file, 0, 0));
	return true;
}

static int make_file(char *template, int suffix_length, int flags)
{
	if (!draw_name(template, suffix_length))
		return REAL(mkostemps)(template, suffix_length, flags);
	return open(template, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, 0600);
}

#define MAKES_FILE(function, parameters, ...)            \
	INTERPOSE int function parameters                \
	{                                                \
		return make_file(template, __VA_ARGS__); \
	}                                                \
	INTERPOSE int function##64 parameters            \
	{                                                \
		return make_file(template, __VA_ARGS__); \
	}

MAKES_FILE(mkstemp, (char *template), 0, 0)
MAKES_FILE(mkostemp, (char *template, int flags), 0, flags)
MAKES_FILE(mkstemps, (char *template, int suffix_length), suffix_length, 0)
MAKES_FILE(mkostemps, (char *template, int suffix_length, int flags), suffix_length, flags)

INTERPOSE char *mkdtemp(char *template)
{
	if (!draw_name(template, 0))
		return REAL(mkdtemp)(template);
	return mkdir(template, 0700) ? NULL : template;
}
