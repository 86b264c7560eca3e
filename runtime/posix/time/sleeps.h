/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The calls that sleep, yield or read a clock. All of them use virtual time. */
#ifndef BATON_POSIX_SLEEPS_H
#define BATON_POSIX_SLEEPS_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/* Does what nanosleep() does, and returns as a system call does. `left` may be NULL. */
long baton_sleep_for(struct thread *self, const struct timespec *span, struct timespec *left);

syscall_model baton_nanosleep;
syscall_model baton_clock_nanosleep;
syscall_model baton_sched_yield;
/* clock_gettime(), gettimeofday() and time(), for a caller that does not use the vDSO. */
syscall_model baton_tell_time;

#pragma GCC visibility pop

#endif
