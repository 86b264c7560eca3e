// SPDX-License-Identifier: MIT OR GPL-2.0
#include "files.h"
#include "../hooks/access.h"
#include "../sync/waits.h"
#include "../time/timers.h"
#include "descriptors.h"
#include "fifos.h"
#include "file_times.h"
#include "journal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

/* close_range() is taken to conflict with the uses of so many numbers. */
#define MAX_CLOSED_AT_ONCE 256

static void touch_results(struct thread *self, const struct syscall *call,
			  const struct file_use *use, long result)
{
	if (use->opens)
		baton_touch_descriptor(self, (int)result, true);

	for (int index = 0; index < MAX_ARGUMENTS; index++) {
		const int *pair = (const int *)call->arguments[index];

		if (use->roles[index] == NEW_PAIR) {
			baton_touch_descriptor(self, pair[0], true);
			baton_touch_descriptor(self, pair[1], true);
		}
	}
}

/* What is printed is no point, and nor is what stdio asks about its descriptor. */
static bool is_on_output(const struct syscall *call, const struct file_use *use)
{
	const enum role first = use->roles[0];
	struct stat file;

	return ((first >= READS && first <= WRITES) || first == DIRECTORY) &&
	       baton_kind_of_descriptor((int)call->arguments[0], &file) == DESCRIPTOR_OUTPUT;
}

void baton_begin_file_call(struct thread *self, const struct syscall *call,
			   const struct file_use *use)
{
	if (baton_are_files_ordered(self) && !is_on_output(call, use))
		baton_touch_arguments(self, baton_call_point(self, call->number), call, use);
}

/* A call may make a channel ready, as with inotify, or free a file's lock, or open a FIFO. */
long baton_end_file_call(struct thread *self, const struct syscall *call,
			 const struct file_use *use, long result)
{
	if (result >= 0)
		touch_results(self, call, use, result);
	baton_poll_waiters(self);
	baton_wake_all(self, BATON_FOR_FILE_LOCK, NULL);
	baton_wake_all(self, BATON_FOR_FIFO, NULL);
	return result;
}

static void preserve_paths(const struct syscall *call, const struct file_use *use)
{
	int directory = AT_FDCWD;

	for (int index = 0; index < MAX_ARGUMENTS; index++) {
		const enum role role = use->roles[index];
		const unsigned long argument = call->arguments[index];

		if (role == DIRECTORY)
			directory = (int)argument;
		else if ((role == CHANGES_FILE || role == CHANGES_ENTRY) &&
			 argument >= LOWEST_POINTER)
			baton_preserve(directory, (const char *)argument,
				       role == CHANGES_FILE || use->opens);
	}
}

long baton_call_on_files(struct thread *self, const struct syscall *call,
			 const struct file_use *use)
{
	long result;

	baton_begin_file_call(self, call, use);
	if (use->roles[1] == REPLACES && (int)call->arguments[0] != (int)call->arguments[1]) {
		baton_keep_for_waiters((int)call->arguments[1]);
		baton_forget_timerfd((int)call->arguments[1]);
	}
	preserve_paths(call, use);
	result = use->opens && baton_may_wait_for_fifo(call) ? baton_open_fifo(self, call)
							     : baton_perform(call);
	if (result >= 0)
		baton_keep_file_times(call, use);
	return baton_end_file_call(self, call, use, result);
}

long baton_rename(struct thread *self, const struct syscall *call)
{
	const long *arguments = call->arguments;
	const struct syscall relative = {
		SYS_renameat, {AT_FDCWD, arguments[0], AT_FDCWD, arguments[1]}, call->state};
	const struct file_use use = {{DIRECTORY, CHANGES_ENTRY, DIRECTORY, CHANGES_ENTRY}, false};
	long error;

	if (call->number == SYS_rename)
		return baton_rename(self, &relative);

	error = baton_call_on_files(self, call, &use);
	if (!error)
		baton_note_rename((int)arguments[0], (const char *)arguments[1], (int)arguments[2],
				  (const char *)arguments[3]);
	return error;
}

long baton_open(struct thread *self, const struct syscall *call)
{
	const bool is_relative = call->number == SYS_openat;
	const long flags = call->arguments[is_relative ? 2 : 1];
	struct file_use use = {{DIRECTORY}, true};

	use.roles[is_relative ? 1 : 0] = flags & O_CREAT		 ? CHANGES_ENTRY
					 : flags & (O_TRUNC | O_ACCMODE) ? CHANGES_FILE
									 : LOOKS_UP;
	return baton_call_on_files(self, call, &use);
}

long baton_close(struct thread *self, const struct syscall *call)
{
	const int descriptor = (int)call->arguments[0];
	struct file_use use = {{REPLACES}, false};
	struct stat file;

	if (baton_kind_of_descriptor(descriptor, &file) == DESCRIPTOR_CHANNEL) {
		baton_before_send(self);
		baton_touch_descriptor(self, descriptor, true);
	} else {
		baton_begin_file_call(self, call, &use);
	}

	baton_keep_for_waiters(descriptor);
	baton_forget_timerfd(descriptor);
	return baton_end_file_call(self, call, &use, baton_perform(call));
}

long baton_close_range(struct thread *self, const struct syscall *call)
{
	const unsigned int first = (unsigned int)call->arguments[0];
	const struct file_use use = {{OTHER}, false};

	baton_before_send(self);
	for (unsigned int number = first;
	     number <= (unsigned int)call->arguments[1] && number - first < MAX_CLOSED_AT_ONCE;
	     number++) {
		baton_touch_descriptor(self, (int)number, true);
		baton_touch_file_locks(self, (int)number, BATON_RELEASES);
		if (!call->arguments[2])
			baton_forget_timerfd((int)number);
	}
	return baton_end_file_call(self, call, &use, baton_perform(call));
}

long baton_watch_file(struct thread *self, const struct syscall *call)
{
	const struct file_use use = {{CHANGES, CHANGES_FILE}, false};

	baton_note_file_watcher();
	return baton_call_on_files(self, call, &use);
}

long baton_control_device(struct thread *self, const struct syscall *call)
{
	const struct file_use use = {{CHANGES}, false};

	if ((unsigned int)call->arguments[1] == FIOASYNC)
		baton_expect_signals_from_io();
	return baton_call_on_files(self, call, &use);
}

long baton_limit_resource(struct thread *self, const struct syscall *call)
{
	const bool changes = call->number == SYS_setrlimit ||
			     (call->number == SYS_prlimit64 && call->arguments[2]);
	const struct file_use use = {{changes ? CHANGES_LIMITS : OTHER}, false};

	return baton_call_on_files(self, call, &use);
}
