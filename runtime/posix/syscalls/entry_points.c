// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Short cuts to the models, for the commonest functions of libc that are no more than a system
 * call. They save the signal, know their call site exactly, and work on a kernel that does not
 * dispatch.
 */
#include "dispatch.h"

#include <stdarg.h>
#include <unistd.h>

/* All of their arguments are in registers, so one prototype serves them all. */
#define FORWARD_TO_MODEL(function, number, ...)                                                 \
	long baton_entry_##function(long a, long b, long c, long d, long e,                     \
				    long f) __asm__(#function);                                 \
	INTERPOSE long baton_entry_##function(long a, long b, long c, long d, long e, long f)   \
	{                                                                                       \
		CONTROLLED(self);                                                               \
                                                                                                \
		if (!self)                                                                      \
			return REAL_NAMED(baton_entry_##function, #function)(a, b, c, d, e, f); \
		return with_errno(                                                              \
			baton_dispatch(self, &(struct syscall){number, {__VA_ARGS__}, NULL}));  \
	}

#define SAME_AS_SYSCALL(function) FORWARD_TO_MODEL(function, SYS_##function, a, b, c, d, e, f)

SAME_AS_SYSCALL(read)
SAME_AS_SYSCALL(readv)
SAME_AS_SYSCALL(recvfrom)
SAME_AS_SYSCALL(recvmsg)
SAME_AS_SYSCALL(write)
SAME_AS_SYSCALL(writev)
SAME_AS_SYSCALL(sendto)
SAME_AS_SYSCALL(sendmsg)
SAME_AS_SYSCALL(pread64)
SAME_AS_SYSCALL(pwrite64)
SAME_AS_SYSCALL(accept)
SAME_AS_SYSCALL(accept4)
SAME_AS_SYSCALL(connect)
SAME_AS_SYSCALL(shutdown)
SAME_AS_SYSCALL(close)
SAME_AS_SYSCALL(poll)
SAME_AS_SYSCALL(select)
SAME_AS_SYSCALL(epoll_wait)
SAME_AS_SYSCALL(epoll_ctl)
SAME_AS_SYSCALL(timerfd_create)
SAME_AS_SYSCALL(timerfd_settime)
SAME_AS_SYSCALL(timerfd_gettime)
SAME_AS_SYSCALL(nanosleep)
SAME_AS_SYSCALL(sched_yield)
SAME_AS_SYSCALL(getrandom)
SAME_AS_SYSCALL(kill)
SAME_AS_SYSCALL(pause)
SAME_AS_SYSCALL(munmap)
SAME_AS_SYSCALL(mremap)
SAME_AS_SYSCALL(mprotect)
SAME_AS_SYSCALL(madvise)

FORWARD_TO_MODEL(recv, SYS_recvfrom, a, b, c, d)
FORWARD_TO_MODEL(send, SYS_sendto, a, b, c, d)
FORWARD_TO_MODEL(pread, SYS_pread64, a, b, c, d)
FORWARD_TO_MODEL(pwrite, SYS_pwrite64, a, b, c, d)
FORWARD_TO_MODEL(waitpid, SYS_wait4, a, b, c)

/* These are how C++'s atomic waits and futures reach the kernel. */
static bool is_frequent(long number)
{
	return number == SYS_futex || number == SYS_sched_yield || number == SYS_nanosleep ||
	       number == SYS_clock_gettime || number == SYS_getrandom;
}

/* Their models have to tell the program's calls from libc's own. */
static bool changes_pages(long number)
{
	return number == SYS_munmap || number == SYS_mremap || number == SYS_mprotect ||
	       number == SYS_madvise;
}

INTERPOSE long syscall(long number, ...)
{
	struct syscall call = {.number = number};
	const long *words = call.arguments;
	va_list list;

	va_start(list, number);
	for (int index = 0; index < MAX_ARGUMENTS; index++)
		call.arguments[index] = va_arg(list, long);
	va_end(list);

	if (is_frequent(number) || changes_pages(number)) {
		CONTROLLED(self);

		if (self)
			return with_errno(baton_dispatch(self, &call));
	}
	return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
