/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Creating, joining, cancelling and ending threads. Each is a real pthread, and a context of the
 * core.
 *
 * The C library sees every thread as joinable. The runtime joins a detached one when the next
 * thread is created, so which stack a thread gets does not depend on timing.
 */
#ifndef BATON_POSIX_THREADS_H
#define BATON_POSIX_THREADS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

void baton_prepare_threads(void);
void baton_start_main_thread(void);

/*
 * A thread that has finished gives up the baton, and then still runs libc's exit code. This waits
 * until it is really gone, as it would otherwise race with the caller for the heap.
 */
void baton_await_thread_exit(void);

/* These two return NULL for a thread that is not under control. */
struct thread *baton_thread_with_handle(pthread_t handle);
struct thread *baton_thread_with_tid(pid_t tid);

pid_t baton_tid_of(const struct thread *thread);

/* These return 0 or an error number, like their pthread counterparts. */
int baton_create(struct thread *self, pthread_t *handle, const pthread_attr_t *attributes,
		 void *(*routine)(void *), void *argument);
int baton_join(struct thread *self, pthread_t handle, void **result, uint64_t deadline);
int baton_detach(pthread_t handle);

#pragma GCC visibility pop

#endif
