/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * A thread that executes a program stays the context that it was. A variable in the environment
 * tells the new program's runtime which that is, and where the run's state lies. A program without
 * hooks gets the runtime through LD_PRELOAD, so its system calls and locks are still points. Both
 * variables are gone before the program starts.
 */
#ifndef BATON_POSIX_EXEC_H
#define BATON_POSIX_EXEC_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/* execve() and execveat(). */
syscall_model baton_execute;

/* The same with no point, for a thread that may not have started yet. */
syscall_model baton_execute_as;

/* In the new program: maps the run's state, and returns the thread. NULL if no run executed it. */
struct thread *baton_attach_after_exec(void);

/* Once the runtime is ready. Returns with the baton. */
void baton_resume_after_exec(struct thread *self);

#pragma GCC visibility pop

#endif
