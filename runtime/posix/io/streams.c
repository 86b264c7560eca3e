// SPDX-License-Identifier: MIT OR GPL-2.0
/* The streams of stdio. Most calls on one only change its buffer, and make no system call. */
#include "../hooks/access.h"
#include "../hooks/hooks.h"

#include <stdarg.h>
#include <stdio.h>

/* Printing is no point. */
static void use_stream(uintptr_t pc, const char *function, const void *stream)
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
		use_stream(CALLER, #function, (const void *)(stream));                   \
		return REAL_NAMED(baton_stream_##function, #function)(a, b, c, d);       \
	}

/* A program that calls the second of these has its own lock, or a race. */
#define STREAM_CALLS(function, stream) \
	STREAM_CALL(function, stream)  \
	STREAM_CALL(function##_unlocked, stream)

STREAM_CALLS(fputc, b)
STREAM_CALLS(putc, b)
STREAM_CALLS(fputs, b)
STREAM_CALLS(fwrite, d)
STREAM_CALLS(fputwc, b)
STREAM_CALLS(putwc, b)
STREAM_CALLS(fputws, b)
STREAM_CALL(putw, b)
STREAM_CALL(vfprintf, a)
STREAM_CALL(__vfprintf_chk, a)
STREAM_CALL(vfwprintf, a)

STREAM_CALLS(fgetc, a)
STREAM_CALLS(getc, a)
STREAM_CALLS(fgets, c)
STREAM_CALLS(fread, d)
STREAM_CALLS(fgetwc, a)
STREAM_CALLS(getwc, a)
STREAM_CALLS(fgetws, c)
STREAM_CALL(getw, a)
STREAM_CALL(getline, c)
STREAM_CALL(getdelim, d)
STREAM_CALL(__getdelim, d)
STREAM_CALL(ungetc, b)
STREAM_CALL(ungetwc, b)
STREAM_CALL(vfscanf, a)
STREAM_CALL(__isoc99_vfscanf, a)
STREAM_CALL(__isoc99_vfwscanf, a)

STREAM_CALLS(feof, a)
STREAM_CALLS(ferror, a)
STREAM_CALLS(clearerr, a)
STREAM_CALLS(fflush, a)
STREAM_CALL(fseek, a)
STREAM_CALL(fseeko, a)
STREAM_CALL(fseeko64, a)
STREAM_CALL(fsetpos, a)
STREAM_CALL(fsetpos64, a)
STREAM_CALL(rewind, a)
STREAM_CALL(ftell, a)
STREAM_CALL(ftello, a)
STREAM_CALL(ftello64, a)
STREAM_CALL(fgetpos, a)
STREAM_CALL(fgetpos64, a)
STREAM_CALL(setvbuf, a)
STREAM_CALL(setbuf, a)
STREAM_CALL(freopen, c)
STREAM_CALL(freopen64, c)
STREAM_CALL(fclose, a)

/* A directory's stream is as much one position that its users share. */
STREAM_CALL(readdir, a)
STREAM_CALL(readdir64, a)
STREAM_CALL(seekdir, a)
STREAM_CALL(telldir, a)
STREAM_CALL(rewinddir, a)
STREAM_CALL(closedir, a)

typedef int formatter(FILE *stream, const void *format, va_list list);
extern formatter baton_formatter;

/* `twin` is the function that takes a va_list. */
#define FORMAT_CALL(function, twin)                                                            \
	int baton_stream_##function(FILE *stream, const void *format, ...) __asm__(#function); \
	INTERPOSE int baton_stream_##function(FILE *stream, const void *format, ...)           \
	{                                                                                      \
		va_list list;                                                                  \
		int result;                                                                    \
                                                                                               \
		use_stream(CALLER, #function, stream);                                         \
		va_start(list, format);                                                        \
		result = REAL_NAMED(baton_formatter, #twin)(stream, format, list);             \
		va_end(list);                                                                  \
		return result;                                                                 \
	}

FORMAT_CALL(fprintf, vfprintf)
FORMAT_CALL(fwprintf, vfwprintf)
FORMAT_CALL(fscanf, vfscanf)
FORMAT_CALL(__isoc99_fscanf, __isoc99_vfscanf)
FORMAT_CALL(__isoc99_fwscanf, __isoc99_vfwscanf)

/* From glibc 2.38 on, the headers choose these. */
#if __GLIBC_PREREQ(2, 38)
STREAM_CALL(__isoc23_vfscanf, a)
FORMAT_CALL(__isoc23_fscanf, __isoc23_vfscanf)
#endif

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
