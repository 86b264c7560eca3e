/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* Making a clone system call for the program, from within the runtime's signal handler. */
#ifndef BATON_POSIX_CLONING_H
#define BATON_POSIX_CLONING_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/* The child has a copy of the memory, and returns 0 from here like the child of a fork. */
long baton_clone_with_copy(const struct syscall *call);

/* The child calls `first`, unless that is NULL, and goes on after the program's instruction. */
long baton_clone_in_same_memory(const struct syscall *call, void (*first)(void));

#pragma GCC visibility pop

#endif
