/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The life of a thread as a context of the core: getting an id, starting, and ending. */
#ifndef BATON_POSIX_CONTEXTS_H
#define BATON_POSIX_CONTEXTS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

void baton_prepare_threads(void);

/* The first thread has no other to start it. */
struct thread *baton_add_thread(void);

/* The point that starts a thread. Returns its context, or NULL if there are too many. */
struct thread *baton_spawn_context(struct thread *self, unsigned int flags);

/* The thread could not be started after all. */
void baton_cancel_spawn(struct thread *self, struct thread *thread);

/* The calling thread is the only one of a new process or program. It need not have the baton. */
void baton_become_main_thread(struct thread *self);

/* The calling thread has got the baton for the first time, and begins as one of these. */
void baton_start_main_thread(struct thread *self);
void baton_start_new_thread(struct thread *self);

/* Their two parts, for a forked child. It can take a robust mutex only after libc's fork(). */
void baton_enter_context(struct thread *self, const void *stack, size_t size);
void baton_hold_alive_mutex(struct thread *self);

/*
 * A thread that has finished gives up the baton, and then still runs libc's exit code. This waits
 * until it is really gone, as it would otherwise race with the caller for the heap.
 */
void baton_await_thread_exit(void);

bool baton_is_last_of_process(const struct thread *self);

/* Joins a thread that has finished. */
int baton_reap(struct thread *thread, void **result);

#pragma GCC visibility pop

#endif
