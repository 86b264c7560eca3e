/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* Futexes, on which C++'s waits, libc's own locks and those of many libraries are built. */
#ifndef BATON_POSIX_FUTEX_H
#define BATON_POSIX_FUTEX_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

syscall_model baton_futex;

#pragma GCC visibility pop

#endif
