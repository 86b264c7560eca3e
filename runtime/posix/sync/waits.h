/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Sleeping and waking, on which every blocking call is built. sem_wait(), for example, calls
 * sem_trywait(), and sleeps in baton_sleep() if that fails. sem_post() calls baton_wake_all(), and
 * the waiter tries again when it next has the baton.
 *
 * This is also the core's executor for programs: a thread without the baton is parked on a futex.
 */
#ifndef BATON_POSIX_WAITS_H
#define BATON_POSIX_WAITS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

extern const struct baton_executor baton_executor;

void baton_unpark(struct baton_context *context);

/* In a run with one process: waits until every other thread sleeps in the kernel. */
void baton_await_parking(void);

/* Has each thread wait in the way that other processes can end. */
void baton_park_anew(void);

/* The last ticket that was given to a wait. */
extern uint64_t baton_tickets;

/* For how long early time-outs have kept threads waiting, since nobody last could run. */
extern uint64_t baton_delay_ns;

/* Whether a wait has ended or a weak compare-and-swap has failed for no reason, and one may now. */
extern bool baton_has_been_spurious;
bool baton_may_be_spurious(void);

/* Makes the thread a waiter, who can be woken from here on. */
void baton_begin_wait(struct thread *self, struct wait wait);

/*
 * Sleeps until it is woken. Returns false if the deadline came instead. A signal wakes it too, and
 * its handler has run by then: see baton_was_interrupted().
 */
bool baton_end_wait(struct thread *self);

static inline bool baton_sleep(struct thread *self, struct wait wait)
{
	baton_begin_wait(self, wait);
	return baton_end_wait(self);
}

void baton_wake(struct thread *self, struct thread *waiter, enum baton_cause cause);
void baton_wake_all(struct thread *self, enum baton_wait_kind kind, const void *object);

/*
 * After a BATON_NOTIFY: the waiter that is to be woken next, or NULL. With `may_choose`, the trace
 * lists the other waiters, so that a search can try them too.
 */
struct thread *baton_next_waiter(struct thread *self, const struct wait *like, bool may_choose);

/* Acts on a pending pthread_cancel(), and then does not return. */
static inline void baton_test_cancel(const struct thread *self)
{
	if (self->cancelled)
		pthread_testcancel();
}

#pragma GCC visibility pop

#endif
