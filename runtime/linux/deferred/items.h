/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * An item is one queueing of a work item, timer, callback or interrupt. The kernel's own threads
 * and interrupts claim those before any hook can stop them, and a cancel would then wait where it
 * should succeed. So the wrapper of the queueing call keeps the item here, looking pending, and a
 * runner runs it when its context gets the baton. The calls that cancel or flush are wrapped for
 * every caller, controlled or not.
 *
 * An item from before the run is *kept*: it has no context until the run starts. See background.h.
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
	/*
	 * Queues a pending item with the kernel after all. Called with the items locked. Callbacks
	 * of RCU itself have none: see baton_run_kept_callbacks().
	 */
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
	/* What it interrupts when the kernel runs it. */
	enum baton_level level;
	/* One more than the CPU that it has to run on, or 0. */
	unsigned int bound_to;
	/* The kernel is running it, and it cannot be a context meanwhile. */
	bool is_busy;
	/* The queue of work, or the domain of an SRCU callback. */
	void *queue;
	/* Items that have the same value here, other than 0, run one at a time and in order. */
	u64 sequence;
	/* If this is above 1, so many of those run at a time. */
	unsigned int width;
	/* For work: the CPU that was asked for, and the one that it counts as running on. */
	int cpu;
	unsigned int home_cpu;

	/* The rest is filled in by baton_hold(). */
	enum baton_item_state state;
	/* NULL for one that is kept, or that only waits until the contexts in its way are done. */
	struct baton_context *context;
	/* For one that is kept: its place in the order of queueing, from 1. */
	u64 kept_number;
	/* It was there before the test, and is kept from one run to the next. */
	bool is_background;
	/* For a timer, by baton_now_ns(). */
	u64 due_ns;
	/* How many items lie between it and a thread. */
	unsigned int depth;
	/* A cancel is waiting for it. */
	bool cancelling;
	/* For an SRCU callback: someone has waited for a grace period that covers it. */
	bool is_ready;
};

#define BATON_NO_DELAY U64_MAX

extern raw_spinlock_t baton_items_lock;
extern unsigned int baton_live_items;
extern unsigned int baton_kept_items;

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

/* Whether there is an item of this object, or in this queue. It takes no lock. */
bool baton_has_item_of(const void *object);

/* Whether a call on this object, or queue, needs more than the kernel's own code. */
bool baton_must_intercept(const void *object);

/*
 * A number for the CPU on which the kernel would put the caller's per-CPU work. It is no real
 * CPU's, as deferred work runs on spare ones. Work has that of whoever queued it, and all else its
 * own.
 */
unsigned int baton_home_cpu(const struct baton_thread *thread);
/* That number for work that is bound to a real CPU. */
unsigned int baton_home_of_cpu(unsigned int cpu);

/* For `bound_to`: the caller's CPU if the object is in per-CPU memory, and else 0. */
unsigned int baton_cpu_of_object(const void *object);

/* These five need the lock. `thread` is NULL for a caller that is not traced. */

struct baton_item *baton_find_item(const void *object, enum baton_item_state state);

/* Returns the kept copy, or NULL if the caller has to queue it with the kernel. */
struct baton_item *baton_hold(struct baton_thread *thread, const struct baton_item *wanted);

/* Keeps an item that has been taken from the kernel. Gives it back if there is no room. */
void baton_keep(const struct baton_item *wanted);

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

/* Gives the kernel the kept items that pass the test, the oldest first. Interrupts must be on. */
void baton_release_kept(baton_item_test test, const void *argument);

/* The `kept_number` that was given out last. */
u64 baton_newest_kept(void);

/* Removes the oldest kept item that passes the test, unless it is newer than `newest`. */
bool baton_take_kept(baton_item_test test, u64 newest, struct baton_item *copy);

/* At the start of a run: makes contexts of the kept items, in the name of its first context. */
void baton_start_kept(struct baton_context *first);

/* The item that this CPU is giving back to the kernel, if any. */
DECLARE_PER_CPU(const struct baton_item *, baton_released_item);

/* A test for baton_await_items(): the item is running, and is of this object. */
bool baton_is_running(const struct baton_item *item, const void *object);

/* What a runner does for its context. */
void baton_run_item(struct baton_thread *thread);

#endif
