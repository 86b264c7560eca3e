/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* What the calls on descriptors share. */
#ifndef BATON_POSIX_DESCRIPTORS_H
#define BATON_POSIX_DESCRIPTORS_H

#include "../runtime.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

#define DESCRIPTORS ((const void *)BATON_DESCRIPTORS)

/* Whether another thread can make a call on it wait or go on: a pipe, a socket, an eventfd. */
bool baton_is_channel(int descriptor);

/* The point of a call that takes from a channel, or only looks at it, and of one that gives. */
void baton_before_taking(struct thread *self);
void baton_before_giving(struct thread *self);

/* After either kind of call. It keeps errno. */
void baton_after_transfer(struct thread *self);

/*
 * Sleeps until one may be ready or, if there is a `mask`, a signal may have come. Returns false if
 * the deadline came instead.
 */
bool baton_await_descriptors(struct thread *self, struct pollfd *descriptors, nfds_t count,
			     uint64_t deadline, const sigset_t *mask);

#pragma GCC visibility pop

#endif
