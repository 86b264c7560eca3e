/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* Opening one end of a FIFO waits for the other. The kernel is only asked without waiting. */
#ifndef BATON_POSIX_FIFOS_H
#define BATON_POSIX_FIFOS_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

bool baton_may_wait_for_fifo(const struct syscall *call);
syscall_model baton_open_fifo;

#pragma GCC visibility pop

#endif
