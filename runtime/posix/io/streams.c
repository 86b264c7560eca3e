// SPDX-License-Identifier: MIT OR GPL-2.0
/* The streams of stdio. Most calls on one only change its buffer, and make no system call. */
#include "../hooks/access.h"
#include "../hooks/hooks.h"

#include <stdarg.h>
#include <stdio.h>

/* Printing is no point. */
static void use_stream(uintptr_t pc, const char *function, FILE *stream)
{
	CONTROLLED_AT(self, pc);

	if (!self || !stream || stream == stdout || stream == stderr ||
	    baton_run->context_count == 1)
		return;

	baton_named_point(self, function, stream);
}

/* All of their arguments are in registers, so one prototype serves them all. */
#define STREAM_CALL(function, stream)                                                    \
	long baton_stream_##function(long a, long b, long c, long d) __asm__(#function); \
	INTERPOSE long baton_stream_##function(long a, long b, long c, long d)           \
	{                                                                                \
		use_stream(CALLER, #function, (FILE *)(stream));                         \
		return REAL_NAMED(baton_stream_##function, #function)(a, b, c, d);       \
	}

STREAM_CALL(fputc, b)
STREAM_CALL(putc, b)
STREAM_CALL(fputs, b)
STREAM_CALL(fwrite, d)
STREAM_CALL(vfprintf, a)
STREAM_CALL(fgetc, a)
STREAM_CALL(getc, a)
STREAM_CALL(fgets, c)
STREAM_CALL(fread, d)
STREAM_CALL(getline, c)
STREAM_CALL(getdelim, d)
STREAM_CALL(fflush, a)
STREAM_CALL(fseek, a)
STREAM_CALL(ftell, a)
STREAM_CALL(fclose, a)

INTERPOSE int fprintf(FILE *stream, const char *format, ...)
{
	va_list list;
	int result;

	use_stream(CALLER, "fprintf", stream);
	va_start(list, format);
	result = REAL(vfprintf)(stream, format, list);
	va_end(list);
	return result;
}

/*
 * libc takes a stream's lock itself too, as in printf(), and waits for it on a futex. So these are
 * only points, and the real functions then run under control.
 */
static void before_stream_lock(uintptr_t pc, FILE *stream)
{
	CONTROLLED_AT(self, pc);

	if (self)
		baton_named_point(self, "flockfile", stream);
}

INTERPOSE void flockfile(FILE *stream)
{
	before_stream_lock(CALLER, stream);
	REAL(flockfile)(stream);
	baton_hook_order(CALLER, stream, BATON_ACQUIRES);
}

INTERPOSE int ftrylockfile(FILE *stream)
{
	int error;

	before_stream_lock(CALLER, stream);
	error = REAL(ftrylockfile)(stream);
	if (!error)
		baton_hook_order(CALLER, stream, BATON_ACQUIRES);
	return error;
}

INTERPOSE void funlockfile(FILE *stream)
{
	baton_hook_order(CALLER, stream, BATON_RELEASES);
	REAL(funlockfile)(stream);
}
