/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The kernel keeps the locks on files. A waiter tries again after each call on a file. */
#ifndef BATON_POSIX_FILE_LOCKS_H
#define BATON_POSIX_FILE_LOCKS_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/* fcntl() and flock(). */
syscall_model baton_control_file;

/* A process has ended, or an exec has closed descriptors. */
void baton_release_file_locks(struct thread *self);

#pragma GCC visibility pop

#endif
