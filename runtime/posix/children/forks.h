/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Starting child processes and waiting for them. A child's thread is a context of the run, which
 * waits for the baton before it does anything. The point that starts it conflicts with all that the
 * parent's other threads do, as it gets a copy of their memory and descriptors.
 *
 * The child of posix_spawn() runs on its parent's memory until it executes its program. All that is
 * one step of the parent, and the child's context begins in the new program.
 */
#ifndef BATON_POSIX_FORKS_H
#define BATON_POSIX_FORKS_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare. */
#define for_each_process(process)                       \
	for (struct process *process = baton_processes; \
	     (process) < baton_processes + baton_mailbox->status.process_count; (process)++)
/* NOLINTEND(bugprone-macro-parentheses) */

void baton_prepare_forks(void);

struct process *baton_add_process(struct process *parent);

/* NULL for a process that is not under control. It may have ended. */
struct process *baton_process_with_pid(pid_t pid);

syscall_model baton_clone;
syscall_model baton_await_child;

/* Carries out any call of posix_spawn()'s child. `self` is its parent. */
syscall_model baton_call_before_exec;

#pragma GCC visibility pop

#endif
