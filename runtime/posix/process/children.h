/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Child processes. Starting one is a point that conflicts with all that the other threads do, as
 * the child gets a copy of their locks and descriptors. The steps of the child itself are not
 * ordered, which is a loss: see descendants.h.
 */
#ifndef BATON_POSIX_CHILDREN_H
#define BATON_POSIX_CHILDREN_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

syscall_model baton_clone;
syscall_model baton_await_child;

#pragma GCC visibility pop

#endif
