// SPDX-License-Identifier: MIT OR GPL-2.0
#include "files.h"
#include "../hooks/access.h"
#include "../process/modules.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "../time/timers.h"
#include "descriptors.h"
#include "journal.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* Beyond this many objects, some share an address. That adds conflicts, and hides none. */
#define MAX_OBJECTS 4096
#define OBJECT_SPACING 64

/* No pointer is valid below this. Tests pass such ones to see EFAULT. */
#define LOWEST_POINTER 4096

/* close_range() is taken to conflict with the uses of so many numbers. */
#define MAX_CLOSED_AT_ONCE 256

enum object_kind {
	DESCRIPTOR_OBJECT = 1,
	FILE_OBJECT,
	ENTRY_OBJECT,
	LISTING_OBJECT,
	PROCESS_OBJECT,
};

/* The call in progress, whose point gets the address of the last object that is `shown`. */
struct touches {
	struct thread *self;
	struct baton_record *point;
};

static RUN_WIDE uint64_t object_keys[MAX_OBJECTS];

static const void *object_for(enum object_kind kind, uint64_t identity)
{
	const bool is_of_process = kind == DESCRIPTOR_OBJECT || kind == PROCESS_OBJECT;
	const uint64_t owner = is_of_process ? (uintptr_t)baton_process : 1;
	const uint64_t key = baton_mix(baton_mix(owner, kind), identity) | 1;
	uint64_t slot = key / 2 % MAX_OBJECTS;

	for (int probes = 0; probes < 64 && object_keys[slot] && object_keys[slot] != key; probes++)
		slot = (slot + 1) % MAX_OBJECTS;
	if (!object_keys[slot])
		object_keys[slot] = key;
	return (const void *)(BATON_KERNEL_OBJECTS + slot * OBJECT_SPACING);
}

static uint64_t identity_of(const struct stat *file)
{
	return baton_mix(baton_mix(1, file->st_dev), file->st_ino);
}

/*
 * Nothing can race while there has been one thread. The dynamic loader holds a lock that the
 * runtime needs, so it is never stopped.
 */
static bool is_ordered(const struct thread *self)
{
	return baton_run->context_count > 1 && !baton_is_in_loader(self->site);
}

static void touch(struct thread *self, const void *object, bool changes)
{
	baton_order(self, BATON_ACQUIRES | (changes ? BATON_RELEASES : 0), object);
}

/* Diagrams go by the point's own object, so it gets the one that says most about the call. */
static void show(const struct touches *touches, const void *object, bool changes)
{
	struct baton_record *point = touches->point;

	if (point && (changes || !point->size || (point->flags & BATON_SHARED))) {
		point->address = (uintptr_t)object;
		point->size = 1;
		point->flags = (uint16_t)(changes ? point->flags & ~BATON_SHARED
						  : point->flags | BATON_SHARED);
	}
}

/* That a number is used again orders nothing, so this acquires nothing. */
void baton_touch_descriptor(struct thread *self, int descriptor, bool changes)
{
	if (descriptor >= 0 && is_ordered(self))
		baton_order(self, changes ? BATON_RELEASES : 0,
			    object_for(DESCRIPTOR_OBJECT, descriptor));
}

/*
 * Changes to two entries of a directory commute with each other, and not with a use of the whole
 * directory. So they count as reads of its listing, and such a use as a change.
 */
static void touch_file(const struct touches *touches, const struct stat *file, bool changes)
{
	const void *object = object_for(FILE_OBJECT, identity_of(file));

	/* Such a device, as /dev/null, has no state. */
	if (S_ISCHR(file->st_mode))
		return;

	touch(touches->self, object, changes);
	if (changes && S_ISDIR(file->st_mode))
		touch(touches->self, object_for(LISTING_OBJECT, identity_of(file)), true);
}

static void touch_open_file(const struct touches *touches, int descriptor, enum role role)
{
	struct stat file;
	const enum descriptor_kind kind = baton_kind_of_descriptor(descriptor, &file);

	baton_touch_descriptor(touches->self, descriptor, role == REPLACES);
	show(touches, object_for(DESCRIPTOR_OBJECT, descriptor), role == REPLACES);
	if (role == USES || kind == DESCRIPTOR_CLOSED)
		return;

	if (kind == DESCRIPTOR_CHANNEL) {
		touch(touches->self, DESCRIPTORS, role != READS);
	} else if (role != REPLACES) {
		touch_file(touches, &file, role == WRITES);
		if (!S_ISCHR(file.st_mode))
			show(touches, object_for(FILE_OBJECT, identity_of(&file)), role == WRITES);
	}
}

static bool look_up(int directory, const char *path, struct stat *file)
{
	return !baton_syscall(SYS_newfstatat, directory, (long)path, (long)file, AT_EMPTY_PATH);
}

static const void *entry_in(const struct stat *directory, const char *name, size_t length)
{
	uint64_t identity = identity_of(directory);

	for (size_t index = 0; index < length; index++)
		identity = baton_mix(identity, (uint8_t)name[index]);
	return object_for(ENTRY_OBJECT, identity);
}

/* Reads each entry on the way. Going by inodes makes two paths to one entry conflict. */
static void touch_path(const struct touches *touches, int directory, const char *path,
		       enum role role)
{
	char walked[PATH_MAX];
	size_t end = 0;
	struct stat file = {0};

	if (path[0] != '/')
		touch(touches->self, object_for(PROCESS_OBJECT, 0), false);
	if (strnlen(path, PATH_MAX) == PATH_MAX ||
	    !look_up(directory, path[0] == '/' ? "/" : "", &file))
		return;

	while (path[end += strspn(path + end, "/")]) {
		const size_t length = strcspn(path + end, "/");
		const void *entry = entry_in(&file, path + end, length);
		bool changes;

		end += length;
		changes = role == CHANGES_ENTRY && !path[end + strspn(path + end, "/")];
		touch(touches->self, entry, changes);
		show(touches, entry, changes);
		if (changes)
			touch(touches->self, object_for(LISTING_OBJECT, identity_of(&file)), false);

		memcpy(walked, path, end);
		walked[end] = '\0';
		if (!look_up(directory, walked, &file))
			return;
	}
	touch_file(touches, &file, role != LOOKS_UP);
}

static void touch_arguments(const struct touches *touches, const struct syscall *call,
			    const struct file_use *use)
{
	int directory = AT_FDCWD;

	for (int index = 0; index < MAX_ARGUMENTS; index++) {
		const enum role role = use->roles[index];
		const long argument = call->arguments[index];

		if (role >= USES && role <= REPLACES) {
			touch_open_file(touches, (int)argument, role);
		} else if (role == DIRECTORY) {
			directory = (int)argument;
			baton_touch_descriptor(touches->self, directory, false);
		} else if (role >= LOOKS_UP && role <= CHANGES_ENTRY) {
			touch_path(touches, directory,
				   (unsigned long)argument < LOWEST_POINTER
					   ? ""
					   : (const char *)argument,
				   role);
		} else if (role >= READS_PROCESS) {
			touch(touches->self, object_for(PROCESS_OBJECT, 0),
			      role == CHANGES_PROCESS);
		}
	}
}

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

	return (first == READS || first == WRITES || first == DIRECTORY) &&
	       baton_kind_of_descriptor((int)call->arguments[0], &file) == DESCRIPTOR_OUTPUT;
}

static void begin_call(struct thread *self, const struct syscall *call, const struct file_use *use)
{
	if (is_ordered(self) && !is_on_output(call, use))
		touch_arguments(&(struct touches){self, baton_call_point(self, call->number)}, call,
				use);
}

/* A call may make a channel ready, as with inotify, and a close or an unlock frees a file's lock.
 */
static long end_call(struct thread *self, const struct syscall *call, const struct file_use *use,
		     long result)
{
	if (result >= 0)
		touch_results(self, call, use, result);
	baton_poll_waiters(self);
	baton_wake_all(self, BATON_FOR_FILE_LOCK, NULL);
	return result;
}

static void preserve_paths(const struct syscall *call, const struct file_use *use)
{
	const struct sockaddr_un *socket = (const struct sockaddr_un *)call->arguments[1];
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

	if (call->number == SYS_bind && (uintptr_t)socket >= LOWEST_POINTER &&
	    socket->sun_family == AF_UNIX && socket->sun_path[0])
		baton_preserve(AT_FDCWD, socket->sun_path, false);
}

long baton_call_on_files(struct thread *self, const struct syscall *call,
			 const struct file_use *use)
{
	begin_call(self, call, use);
	if (use->roles[1] == REPLACES && (int)call->arguments[0] != (int)call->arguments[1])
		baton_forget_timerfd((int)call->arguments[1]);
	preserve_paths(call, use);
	return end_call(self, call, use, baton_perform(call));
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
		begin_call(self, call, &use);
	}

	/* It releases the file's locks. */
	if (is_ordered(self) && baton_kind_of_descriptor(descriptor, &file) == DESCRIPTOR_FILE &&
	    S_ISREG(file.st_mode))
		baton_order(self, BATON_RELEASES, object_for(LISTING_OBJECT, identity_of(&file)));

	baton_forget_timerfd(descriptor);
	return end_call(self, call, &use, baton_perform(call));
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
		if (!call->arguments[2])
			baton_forget_timerfd((int)number);
	}
	return end_call(self, call, &use, baton_perform(call));
}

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
		return (struct file_use){{WRITES}, false};
	}
}

/* A regular file has no listing, so that object stands for its locks. */
static void touch_locks(struct thread *self, int descriptor)
{
	struct stat file;

	if (is_ordered(self) && baton_kind_of_descriptor(descriptor, &file) == DESCRIPTOR_FILE)
		touch(self, object_for(LISTING_OBJECT, identity_of(&file)), true);
}

long baton_control_file(struct thread *self, const struct syscall *call)
{
	const struct wait wait = {.kind = BATON_FOR_FILE_LOCK, .deadline = NEVER};
	const struct file_use use = use_of_control(call);
	struct syscall attempt = *call;
	const bool waits = may_wait_for_lock(&attempt);

	for (;;) {
		long result;

		begin_call(self, call, &use);
		if (use.roles[0] == WRITES)
			touch_locks(self, (int)call->arguments[0]);

		result = baton_perform(&attempt);
		if (!waits || (result != -EAGAIN && result != -EACCES))
			return end_call(self, call, &use, result);

		baton_sleep(self, wait);
		if (baton_was_interrupted(self, true))
			return -EINTR;
	}
}
