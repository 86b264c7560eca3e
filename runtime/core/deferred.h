/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Contexts that a run makes as it goes: work items, timers, RCU callbacks and the like. One is
 * pending from its queueing until it first gets the baton, and the executor's unpark() then has to
 * give it something to run on. All of these are for the holder, unless their comment says
 * otherwise.
 */
#ifndef BATON_DEFERRED_H
#define BATON_DEFERRED_H

#include "core.h"

/* Keeps the next free id for work that may be queued later. */
void baton_add_absent_context(struct baton_run *run, struct baton_context *context);

/*
 * Makes an absent context pending. The names of its points derive from `key` and not from its id,
 * which depends on what else was queued. A task or a kernel thread is ready at once, and has no
 * `object`.
 */
void baton_defer(struct baton_context *parent, struct baton_context *child,
		 enum baton_context_kind kind, uint64_t key, uint64_t object, uint64_t function);

/* Unless a plan names it, the pending context runs no sooner than this. 0 makes it due now. */
void baton_set_due(struct baton_context *pending, uint64_t due_ns);

/*
 * `waiter` cannot run until the readers of this moment have left. They are those of an SRCU domain,
 * or with a `domain` of 0 those of RCU itself.
 */
void baton_begin_grace_period(struct baton_context *holder, struct baton_context *waiter,
			      uint64_t domain);

/* The same for the holder, which returns once they have. */
void baton_await_grace_period(struct baton_context *context, uint64_t domain);

/* The context may have left an RCU read-side section. Points need not say so. */
void baton_check_reader(struct baton_context *context);

/* An SRCU read-side section. A context may leave one that another has entered. */
void baton_enter_section(struct baton_context *context, uint64_t domain);
void baton_leave_section(struct baton_context *context, uint64_t domain);

/* How many sections of the domain the context is known to be in. One that is gone is in none. */
uint32_t baton_count_sections(const struct baton_context *context, uint64_t domain);

/* `softirq` is pending on the holder's CPU, and cannot begin until the holder has unmasked it. */
void baton_raise_softirq(struct baton_context *holder, struct baton_context *softirq);

/* `other` will never do its work. If it has begun, it still has to finish by itself. */
void baton_cancel(struct baton_context *context, struct baton_context *other);

/* Returns once `other` has finished. `address` is what the wait is named after. */
void baton_await_end(struct baton_context *context, struct baton_context *other, uint64_t address);

/* Gives a free baton to a pending context that has come due. Anyone may call this. */
void baton_offer(struct baton_run *run);

/* Gives a free baton to the context. Returns whether it has the baton. Anyone may call this. */
bool baton_hand_to(struct baton_context *context);

/* Takes a free baton for nobody, so that several can be woken at once. Anyone may call this. */
bool baton_hold_still(struct baton_run *run);
/* Ends that, and gives the baton to the first that can run. */
void baton_let_go(struct baton_run *run);

/* Whether all contexts have finished or are idle, and nobody has the baton. Anyone may ask. */
bool baton_is_over(const struct baton_run *run);

#endif
