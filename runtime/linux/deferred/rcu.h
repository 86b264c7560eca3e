/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * RCU callbacks and grace periods. The kernel's own would wait for a context that is stopped with
 * interrupts off or in a later read-side section, and takes many ticks. The core knows just which
 * contexts a grace period has to wait for, and readers.c covers all other tasks. srcu.c does the
 * same for each SRCU domain.
 */
#ifndef BATON_LINUX_RCU_H
#define BATON_LINUX_RCU_H

#include "items.h"

/*
 * Makes a context of a callback, whose `queue` is its SRCU domain or NULL, or keeps one of the
 * set-up's for the run. `thread` is what baton_begin_operation() returned. Returns false if the
 * kernel has to be given the callback.
 */
bool baton_hold_callback(struct baton_thread *thread, const struct baton_item *wanted,
			 unsigned long pc);

/* The same for a callback of RCU itself. */
bool baton_hold_rcu_callback(struct baton_thread *thread, void *object, void *function,
			     unsigned long pc);

/*
 * A barrier: waits for the held callbacks that pass the test. If the caller is traced, that is a
 * point, and this returns its thread, muted until baton_end_mute().
 */
struct baton_thread *baton_await_callbacks(baton_item_test test, const void *domain,
					   unsigned long pc);

/* Runs the kept callbacks of RCU itself up to that number, after a grace period. It may sleep. */
void baton_run_kept_callbacks(u64 newest);

/*
 * The same for those that only free memory. They need no context: the earlier a free comes, the
 * more uses it shows up, and it has no other effect.
 */
void baton_run_kept_frees(void);

/* Waits for the callbacks that modules have given the kernel outside a run. */
void baton_await_callbacks_of_modules(void);

#endif
