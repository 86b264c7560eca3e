/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Mutexes, rwlocks and spinlocks. A lock keeps its real state in libc, and is taken only with the
 * library's trylock. A thread that finds it busy sleeps, and an unlock wakes all such threads to
 * try again. So the schedule decides who gets the lock.
 */
#ifndef BATON_POSIX_LOCKS_H
#define BATON_POSIX_LOCKS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

int baton_lock_mutex(struct thread *self, pthread_mutex_t *mutex, uint64_t deadline);
int baton_unlock_mutex(struct thread *self, pthread_mutex_t *mutex);

/* Takes a lock of any kind. `attempt` returns EBUSY if it would have to wait. */
int baton_acquire_lock(struct thread *self, struct wait wait, size_t size, unsigned int flags,
		       int (*attempt)(void *lock));

/* These go before and after the real unlock. */
void baton_begin_release(struct thread *self, const void *lock, size_t size, unsigned int flags);
void baton_end_release(struct thread *self, enum baton_wait_kind kind, const void *lock);

#pragma GCC visibility pop

#endif
