/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Catches every system call of the program's, whether libc, syscall() or a library's own assembly
 * makes it. With Linux's syscall user dispatch, such a call raises SIGSYS instead of entering the
 * kernel. The handler looks it up in table.c, whose model carries it out.
 *
 * The kernel lets a call through if it comes from the runtime's own code, or if the thread's
 * selector byte is 0. That byte is part of baton_self, so it is 0 just when the hooks are off.
 */
#ifndef BATON_POSIX_DISPATCH_H
#define BATON_POSIX_DISPATCH_H

#include "../runtime.h"

#include <sys/syscall.h>
#include <ucontext.h>

#pragma GCC visibility push(hidden)

#define MAX_ARGUMENTS 6

struct syscall {
	long number;
	long arguments[MAX_ARGUMENTS];
	/* The caller's registers. NULL if the call has come through entry_points.c. */
	ucontext_t *state;
};

/* Like a system call, a model returns an error as a negative number. */
typedef long syscall_model(struct thread *self, const struct syscall *call);

/* Called once for the process, and then by each thread. */
void baton_catch_syscalls(void);
void baton_dispatch_from_this_thread(void);

/* Carries out a call of the program's. The thread is inside the runtime. */
syscall_model baton_dispatch;

/* Gives the call to the kernel as it is. */
long baton_perform(const struct syscall *call);

/* The same, and counts it as a loss. */
syscall_model baton_perform_unmodelled;

/* NULL for a number that the table does not have. */
const char *baton_name_of_syscall(long number);

/* Turns a model's result into that of a function of libc's. */
static inline long with_errno(long result)
{
	if (result >= 0 || result < -4095)
		return result;

	errno = (int)-result;
	return -1;
}

#pragma GCC visibility pop

#endif
