/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * An item is one queueing of a work item, timer, RCU callback or tasklet. The kernel's own threads
 * and interrupts claim those before any hook can stop them, and a cancel would then wait where it
 * should succeed. So the wrapper of the queueing call keeps the item here, looking pending, and a
 * spare CPU runs it when its context gets the baton. The calls that cancel or flush are wrapped for
 * every caller, controlled or not.
 */
#ifndef BATON_ITEMS_H
#define BATON_ITEMS_H

#include <linux/spinlock.h>

#include "../runtime.h"

struct baton_item;

/* All are called with the thread muted. */
struct baton_item_type {
	enum baton_context_kind kind;
	/* The first bytes of the object, which say whether it is pending. */
	unsigned int size;
	/* Whether it can sleep, or wait for a grace period. Then so can whoever waits for it. */
	bool may_sleep;
	/* Whether the kernel would run it in a softirq on the CPU of whoever queued it. */
	bool is_local_softirq;

	/* Optional: waits for what must come first. Returns false if the kernel is to take over. */
	bool (*prepare)(struct baton_thread *thread, struct baton_item *item);
	/* Optional: makes the object look no longer pending. Called with the items locked. */
	void (*claim)(struct baton_item *item);
	void (*run)(struct baton_thread *thread, struct baton_item *item);
	/* Queues a pending item with the kernel after all. Called with the items locked. */
	void (*release)(struct baton_item *item);
};

enum baton_item_state {
	BATON_ITEM_FREE,
	BATON_ITEM_PENDING,
	BATON_ITEM_RUNNING,
};

struct baton_item {
	const struct baton_item_type *type;
	void *object;
	void *function;
	/* Until it is due. BATON_NO_DELAY for what is no timer. */
	u64 delay_ns;
	/* It has to run on one particular CPU, so it cannot be a context. */
	bool bound;
	/* The queue of work, or the domain of an SRCU callback. */
	void *queue;
	/* Items that have the same value here, other than 0, run one at a time and in order. */
	u64 sequence;
	/* For work: the CPU that was asked for, and the one that it counts as running on. */
	int cpu;
	unsigned int home_cpu;

	/* The rest is filled in by baton_hold(). */
	enum baton_item_state state;
	/* NULL for one that is only kept from the kernel until the contexts in its way are done. */
	struct baton_context *context;
	/* How many items lie between it and a thread. */
	unsigned int depth;
	/* A cancel is waiting for it. */
	bool cancelling;
	/* For an SRCU callback: someone has waited for a grace period that covers it. */
	bool is_ready;
	struct hlist_head list;
};

#define BATON_NO_DELAY U64_MAX

extern raw_spinlock_t baton_items_lock;
extern unsigned int baton_live_items;

/*
 * The caller is about to queue, cancel or flush the object. If it is traced, that is a point, and
 * this returns its thread, muted until baton_end_mute().
 */
struct baton_thread *baton_begin_operation(enum baton_record_kind kind, const void *object,
					   unsigned long pc);

/* In the place of an SRCU domain. */
#define BATON_RCU_ITSELF ((void *)BATON_GRACE_PERIOD)

/*
 * The kernel's own code, which a wrapper replaces or mutes, would use this workqueue or SRCU
 * domain. That is no point, but it conflicts with a change or a free, and KASAN checks it. A flush
 * or a barrier counts as a change, since what it waits for depends on which queueings came before
 * it. `thread` is muted or NULL.
 */
void baton_touch(struct baton_thread *thread, const void *object, bool changes, unsigned long pc);

/* Whether a call on this object, or queue, needs more than the kernel's own code. */
bool baton_must_intercept(const void *object);

/*
 * A number for the CPU on which the kernel would put the caller's per-CPU work. It is no real
 * CPU's, as deferred work runs on spare ones. Work has that of whoever queued it, and all else its
 * own.
 */
unsigned int baton_home_cpu(const struct baton_thread *thread);

/* Whether a timer that is due after this long belongs to the run. */
bool baton_is_within_horizon(u64 delay_ns);

/* These four need the lock. `thread` is NULL for a caller that is not traced. */

struct baton_item *baton_find_item(const void *object, enum baton_item_state state);

/* Returns the kept copy, or NULL if the caller has to queue it with the kernel. */
struct baton_item *baton_hold(struct baton_thread *thread, const struct baton_item *wanted);

/* Gives a pending item another delay. Returns false if it cannot have that one. */
bool baton_postpone(struct baton_thread *thread, struct baton_item *item, u64 delay_ns);

void baton_drop(struct baton_thread *thread, struct baton_item *item);

typedef bool (*baton_item_test)(const struct baton_item *item, const void *argument);

/* Calls `visit` for each item that passes the test, with the items locked. Returns their count. */
unsigned int baton_visit_items(baton_item_test test, const void *argument,
			       void (*visit)(struct baton_item *item));

/*
 * Waits until the contexts whose items pass the test now have finished. `argument` also names the
 * wait. Returns whether there were any.
 */
bool baton_await_items(struct baton_thread *thread, baton_item_test test, const void *argument);

/* A test for that: the item is running, and is of this object. */
bool baton_is_running(const struct baton_item *item, const void *object);

/* What a spare CPU does for its context. */
void baton_run_item(struct baton_thread *thread);

bool baton_masks_softirqs(struct baton_context *holder);

/* Between these, the task passes for a softirq. */
void baton_enter_softirq(void);
void baton_leave_softirq(void);

#endif
