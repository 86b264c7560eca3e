/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * read(), write() and the other calls that can block on a descriptor. On a channel, each is made
 * with O_NONBLOCK set. If it fails with EAGAIN, the thread sleeps until the descriptor is ready and
 * tries again.
 */
#ifndef BATON_POSIX_TRANSFERS_H
#define BATON_POSIX_TRANSFERS_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

syscall_model baton_transfer;

/* A call on a channel that never blocks, and may end another thread's wait. */
syscall_model baton_change_channel;

#pragma GCC visibility pop

#endif
