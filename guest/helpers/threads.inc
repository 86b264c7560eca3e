// SPDX-License-Identifier: MIT OR GPL-2.0
/* The order between the calls of two threads. */
#include <linux/futex.h>

/* A call waits for the one in another thread that makes what it uses. A signal ends the wait. */
static void await_call(int *has_returned)
{
	if (!__atomic_load_n(has_returned, __ATOMIC_ACQUIRE))
		syscall(SYS_futex, has_returned, FUTEX_WAIT_PRIVATE, 0, NULL);
}

#include <linux/futex.h>

static void end_call(int *has_returned)
{
	__atomic_store_n(has_returned, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, has_returned, FUTEX_WAKE_PRIVATE, INT32_MAX);
}
