/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The calls that sleep, yield or read a clock. All of them use virtual time. */
#ifndef BATON_POSIX_SLEEPS_H
#define BATON_POSIX_SLEEPS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* Does what nanosleep() does. */
int baton_sleep_for(struct thread *self, const struct timespec *span);

#pragma GCC visibility pop

#endif
