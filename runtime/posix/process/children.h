/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Child processes. Starting one is a point that conflicts with all that the other threads do, as
 * the child gets a copy of their locks and descriptors. The child itself runs uncontrolled, which
 * is a loss. While one lives, a run in which no thread can go on waits for it in real time.
 */
#ifndef BATON_POSIX_CHILDREN_H
#define BATON_POSIX_CHILDREN_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/* Whether a process that the run has started may yet wake a thread, or has only just ended. */
bool baton_has_children(void);

syscall_model baton_clone;
syscall_model baton_await_child;

#pragma GCC visibility pop

#endif
