/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Creating, joining and cancelling threads. Each is a real pthread, and a context of the
 * core.
 *
 * The C library sees every thread as joinable. The runtime joins a detached one when the next
 * thread is created, so which stack a thread gets does not depend on timing.
 */
#ifndef BATON_POSIX_THREADS_H
#define BATON_POSIX_THREADS_H

#include "contexts.h"

#pragma GCC visibility push(hidden)

/* These two return NULL for a thread that is not under control. */
struct thread *baton_thread_with_handle(pthread_t handle);
struct thread *baton_thread_with_tid(pid_t tid);

pid_t baton_tid_of(const struct thread *thread);

/* These return 0 or an error number, like their pthread counterparts. */
int baton_create(struct thread *self, pthread_t *handle, const pthread_attr_t *attributes,
		 void *(*routine)(void *), void *argument);
/* Starts a detached thread that takes no signals. The routine gets that thread as its argument. */
bool baton_create_for_timers(struct thread *self, void *(*routine)(void *));

int baton_join(struct thread *self, pthread_t handle, void **result, uint64_t deadline);
int baton_detach(pthread_t handle);

#pragma GCC visibility pop

#endif
