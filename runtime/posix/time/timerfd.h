/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * A timerfd in virtual time. The program gets an eventfd instead, which reads in the same way, and
 * the clock writes the number of expiries to it.
 */
#ifndef BATON_POSIX_TIMERFD_H
#define BATON_POSIX_TIMERFD_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* The first deadline of any timer, or NEVER. */
uint64_t baton_next_timer(void);
void baton_fire_timers(struct thread *self);

/* The descriptor is being closed. It need not be a timer's. */
void baton_forget_timer(int descriptor);

#pragma GCC visibility pop

#endif
