// SPDX-License-Identifier: MIT OR GPL-2.0
#include "fifos.h"
#include "../hooks/access.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "descriptors.h"

#include <fcntl.h>
#include <sys/stat.h>

static struct syscall as_openat(const struct syscall *call)
{
	const long *arguments = call->arguments;

	if (call->number != SYS_open)
		return *call;
	return (struct syscall){
		SYS_openat, {AT_FDCWD, arguments[0], arguments[1], arguments[2]}, NULL};
}

bool baton_may_wait_for_fifo(const struct syscall *call)
{
	const struct syscall open = as_openat(call);
	const long flags = open.arguments[2];
	struct stat file = {0};

	return open.number == SYS_openat && !(flags & (O_NONBLOCK | O_PATH | O_RDWR)) &&
	       !baton_syscall(SYS_newfstatat, open.arguments[0], open.arguments[1], (long)&file,
			      0) &&
	       S_ISFIFO(file.st_mode);
}

/* One that has come and gone leaves data or a hang-up. Without either, a read takes nothing. */
static bool has_had_writer(int descriptor)
{
	struct pollfd end = {descriptor, POLLIN, 0};
	char byte;

	return baton_syscall(SYS_poll, (long)&end, 1, 0, 0) > 0 ||
	       baton_syscall(SYS_read, descriptor, (long)&byte, 1, 0) == -EAGAIN;
}

/* Returns false if a signal has ended the call. */
static bool await_other_end(struct thread *self)
{
	baton_sleep(self,
		    (struct wait){.kind = BATON_FOR_FIFO, .deadline = NEVER, .cancellable = true});
	baton_test_cancel(self);
	baton_order(self, BATON_ACQUIRES | BATON_RELEASES, DESCRIPTORS);
	return !baton_was_interrupted(self, true);
}

long baton_open_fifo(struct thread *self, const struct syscall *call)
{
	struct syscall attempt = as_openat(call);
	const long flags = attempt.arguments[2];
	long end;

	attempt.arguments[2] |= O_NONBLOCK;
	while ((end = baton_perform(&attempt)) == -ENXIO) {
		if (!await_other_end(self))
			return -EINTR;
	}
	if (end < 0)
		return end;

	baton_wake_all(self, BATON_FOR_FIFO, NULL);
	while (!(flags & O_WRONLY) && !has_had_writer((int)end)) {
		if (!await_other_end(self)) {
			baton_syscall(SYS_close, end, 0, 0, 0);
			return -EINTR;
		}
	}

	baton_syscall(SYS_fcntl, end, F_SETFL, flags, 0);
	return end;
}
