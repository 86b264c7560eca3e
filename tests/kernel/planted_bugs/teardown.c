// SPDX-License-Identifier: MIT OR GPL-2.0
/* Misuse that the kernel's own queues would have noticed, had they been given the held work. */
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/srcu.h>
#include <linux/workqueue.h>

#include "scenarios.h"

/* A request checks that the depot is open, and only the fix keeps it from closing in between. */

struct depot {
	bool fixed;
	struct mutex lock;
	bool closed;
	bool accepted;
	void (*accept)(struct depot *depot);
	void (*close)(struct depot *depot);

	struct workqueue_struct *queue;
	struct delayed_work work;
	struct srcu_struct *readers;
	struct rcu_head rcu;
};

static void depot_request(void *state)
{
	struct depot *depot = state;

	if (depot->fixed)
		mutex_lock(&depot->lock);
	if (!READ_ONCE(depot->closed)) {
		depot->accept(depot);
		WRITE_ONCE(depot->accepted, true);
	}
	if (depot->fixed)
		mutex_unlock(&depot->lock);
}

static void depot_close(void *state)
{
	struct depot *depot = state;

	mutex_lock(&depot->lock);
	WRITE_ONCE(depot->closed, true);
	mutex_unlock(&depot->lock);
	depot->close(depot);
}

static void depot_work(struct work_struct *work)
{
}

static void depot_callback(struct rcu_head *head)
{
}

static int depot_set_up(struct depot *depot, bool fixed)
{
	depot->fixed = fixed;
	mutex_init(&depot->lock);
	INIT_DELAYED_WORK(&depot->work, depot_work);
	depot->queue = alloc_workqueue("depot", WQ_UNBOUND, 0);
	depot->readers = kzalloc(sizeof(*depot->readers), GFP_KERNEL);
	return depot->queue && depot->readers ? init_srcu_struct(depot->readers) : -ENOMEM;
}

/* It leaves the pointer to the queue, which a late request still uses. */
static void depot_destroy_queue(struct depot *depot)
{
	cancel_delayed_work_sync(&depot->work);
	destroy_workqueue(depot->queue);
}

static void depot_destroy_readers(struct depot *depot)
{
	struct srcu_struct *readers = depot->readers;

	srcu_barrier(readers);
	cleanup_srcu_struct(readers);
	kfree(readers);
}

static const char *depot_finish(void *state)
{
	struct depot *depot = state;

	if (depot->close != depot_destroy_queue)
		depot_destroy_queue(depot);
	if (depot->close != depot_destroy_readers)
		depot_destroy_readers(depot);
	return depot->accepted ? "accepted" : "refused";
}

static void depot_queue_now(struct depot *depot)
{
	queue_delayed_work(depot->queue, &depot->work, 0);
}

static void depot_queue_later(struct depot *depot)
{
	queue_delayed_work(depot->queue, &depot->work, HZ / 10);
}

static void depot_drain(struct depot *depot)
{
	drain_workqueue(depot->queue);
}

static void depot_synchronize(struct depot *depot)
{
	synchronize_srcu(depot->readers);
}

static void depot_call_srcu(struct depot *depot)
{
	call_srcu(depot->readers, &depot->rcu, depot_callback);
}

static void depot_call_rcu(struct depot *depot)
{
	call_rcu(&depot->rcu, depot_callback);
}

static void depot_call_rcu_once(struct depot *depot)
{
	if (!READ_ONCE(depot->accepted))
		depot_call_rcu(depot);
}

#define DEPOT_SCENARIO(kind, accepting, closing)          \
	static int kind##_set_up(void *state, bool fixed) \
	{                                                 \
		struct depot *depot = state;              \
                                                          \
		depot->accept = accepting;                \
		depot->close = closing;                   \
		return depot_set_up(depot, fixed);        \
	}                                                 \
                                                          \
	const struct scenario kind##_scenario = {         \
		.name = #kind,                            \
		.size = sizeof(struct depot),             \
		.set_up = kind##_set_up,                  \
		.threads = {depot_request, depot_close},  \
		.finish = depot_finish,                   \
	}

DEPOT_SCENARIO(draining_queue, depot_queue_now, depot_drain);
DEPOT_SCENARIO(destroyed_queue, depot_queue_later, depot_destroy_queue);
DEPOT_SCENARIO(freed_domain, depot_synchronize, depot_destroy_readers);
DEPOT_SCENARIO(late_callback, depot_call_srcu, depot_destroy_readers);
DEPOT_SCENARIO(twice_called, depot_call_rcu, depot_call_rcu_once);
