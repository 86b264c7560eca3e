// SPDX-License-Identifier: MIT OR GPL-2.0
#include "file_locks.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "descriptors.h"
#include "files.h"

#include <fcntl.h>
#include <sys/file.h>

/* Returns whether the call may wait for a lock, and then makes `attempt` one that does not. */
static bool may_wait_for_lock(struct syscall *attempt)
{
	long *command = &attempt->arguments[1];

	if (attempt->number == SYS_flock) {
		const bool waits = !(*command & (LOCK_NB | LOCK_UN));

		*command |= LOCK_NB;
		return waits;
	}

	if ((int)*command != F_SETLKW && (int)*command != F_OFD_SETLKW)
		return false;

	*command = (int)*command == F_SETLKW ? F_SETLK : F_OFD_SETLK;
	return true;
}

static struct file_use use_of_control(const struct syscall *call)
{
	switch (call->number == SYS_fcntl ? (int)call->arguments[1] : F_SETLK) {
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
		return (struct file_use){{USES}, true};
	case F_GETFD:
	case F_SETFD:
		return (struct file_use){{USES}, false};
	case F_GETFL:
		return (struct file_use){{READS}, false};
	default:
		return (struct file_use){{CHANGES}, false};
	}
}

static bool asks_for_signals(const struct syscall *call)
{
	const int command = (int)call->arguments[1];

	return call->number == SYS_fcntl &&
	       (command == F_NOTIFY || command == F_SETLEASE ||
		(command == F_SETFL && (call->arguments[2] & O_ASYNC)));
}

long baton_control_file(struct thread *self, const struct syscall *call)
{
	const struct wait wait = {.kind = BATON_FOR_FILE_LOCK, .deadline = NEVER};
	const struct file_use use = use_of_control(call);
	struct syscall attempt = *call;
	const bool waits = may_wait_for_lock(&attempt);

	if (asks_for_signals(call))
		baton_expect_signals_from_io();

	for (;;) {
		long result;

		baton_begin_file_call(self, call, &use);
		if (use.roles[0] == CHANGES)
			baton_touch_file_locks(self, (int)call->arguments[0],
					       BATON_ACQUIRES | BATON_RELEASES);

		result = baton_perform(&attempt);
		if (!waits || (result != -EAGAIN && result != -EACCES))
			return baton_end_file_call(self, call, &use, result);

		baton_sleep(self, wait);
		if (baton_was_interrupted(self, true))
			return -EINTR;
	}
}

void baton_release_file_locks(struct thread *self)
{
	baton_touch_file_locks(self, ANY_FILE, BATON_RELEASES);
	baton_wake_all(self, BATON_FOR_FILE_LOCK, NULL);
}
