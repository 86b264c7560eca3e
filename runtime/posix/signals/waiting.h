/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* pause(), sigsuspend(), sigwait() and their kin. */
#ifndef BATON_POSIX_SIGNAL_WAITING_H
#define BATON_POSIX_SIGNAL_WAITING_H

#include "handlers.h"

#pragma GCC visibility push(hidden)

syscall_model baton_suspend;
syscall_model baton_await_signal;
syscall_model baton_list_pending;

#pragma GCC visibility pop

#endif
