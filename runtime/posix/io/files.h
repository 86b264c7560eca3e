/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * What system calls conflict on. Each of these is an object with an address of its own in the
 * trace, so that the search treats two calls as it treats two accesses:
 *
 *  - a descriptor's number, which opening and closing change;
 *  - a file, by its inode, with its contents, attributes and offsets;
 *  - an entry in a directory, by that directory's inode and the name;
 *  - the process's working directory and umask.
 *
 * A change to a file or an entry also happens before a later use of it.
 */
#ifndef BATON_POSIX_FILES_H
#define BATON_POSIX_FILES_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/* What a call does with one of its arguments. */
enum role {
	OTHER,
	/* A descriptor: it has to be open, its file is read or changed too, or it is closed. */
	USES,
	READS,
	WRITES,
	REPLACES,
	/* Where the call puts two new descriptors. */
	NEW_PAIR,
	/* The descriptor from which the next argument, a path, starts. */
	DIRECTORY,
	/* A path: it is only looked up, its file is changed, or its last entry is. */
	LOOKS_UP,
	CHANGES_FILE,
	CHANGES_ENTRY,
	/* These stand for no argument, but for the working directory and the umask. */
	READS_PROCESS,
	CHANGES_PROCESS,
};

struct file_use {
	enum role roles[MAX_ARGUMENTS];
	/* Whether the result is a new descriptor. */
	bool opens;
};

/* Makes the call a point, records what it touches, and performs it. */
long baton_call_on_files(struct thread *self, const struct syscall *call,
			 const struct file_use *use);

/* After a point: the thread uses this descriptor's number, or opens or closes it. */
void baton_touch_descriptor(struct thread *self, int descriptor, bool changes);

syscall_model baton_open;
syscall_model baton_rename;
syscall_model baton_close;
syscall_model baton_close_range;
/* fcntl() and flock(), which may wait for a lock. */
syscall_model baton_control_file;

#pragma GCC visibility pop

#endif
