/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The calls on descriptors and paths that go by the roles of their arguments. */
#ifndef BATON_POSIX_FILES_H
#define BATON_POSIX_FILES_H

#include "file_objects.h"

#pragma GCC visibility push(hidden)

/* Makes the call a point, records what it touches, and performs it. */
long baton_call_on_files(struct thread *self, const struct syscall *call,
			 const struct file_use *use);

/* The same in two steps, for a model that performs the call itself. The second returns `result`. */
void baton_begin_file_call(struct thread *self, const struct syscall *call,
			   const struct file_use *use);
long baton_end_file_call(struct thread *self, const struct syscall *call,
			 const struct file_use *use, long result);

syscall_model baton_open;
syscall_model baton_rename;
syscall_model baton_close;
syscall_model baton_close_range;
syscall_model baton_watch_file;
syscall_model baton_control_device;
syscall_model baton_limit_resource;

#pragma GCC visibility pop

#endif
