// SPDX-License-Identifier: MIT OR GPL-2.0
/* Correct code that warns if Baton, in holding deferred work, breaks a promise of the kernel's. */
#include <linux/interrupt.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "scenarios.h"

/* An ordered queue runs one item at a time, in the order in which they came. */

struct pipeline {
	struct workqueue_struct *queue;
	struct work_struct first;
	struct work_struct second;
	unsigned int stage;
	unsigned int stage_seen;
};

static void pipeline_first(struct work_struct *work)
{
	struct pipeline *pipeline = container_of(work, struct pipeline, first);

	WRITE_ONCE(pipeline->stage, 1);
	WRITE_ONCE(pipeline->stage, 2);
}

static void pipeline_second(struct work_struct *work)
{
	struct pipeline *pipeline = container_of(work, struct pipeline, second);

	WARN_ON(READ_ONCE(pipeline->stage) != 2);
	WRITE_ONCE(pipeline->stage, 3);
}

static void pipeline_start(void *state)
{
	struct pipeline *pipeline = state;

	queue_work(pipeline->queue, &pipeline->first);
	queue_work(pipeline->queue, &pipeline->second);
}

static void pipeline_look(void *state)
{
	struct pipeline *pipeline = state;

	pipeline->stage_seen = READ_ONCE(pipeline->stage);
}

static int pipeline_set_up(void *state, bool fixed)
{
	struct pipeline *pipeline = state;

	INIT_WORK(&pipeline->first, pipeline_first);
	INIT_WORK(&pipeline->second, pipeline_second);
	pipeline->queue = alloc_ordered_workqueue("pipeline", 0);
	return pipeline->queue ? 0 : -ENOMEM;
}

static const char *pipeline_finish(void *state)
{
	struct pipeline *pipeline = state;

	destroy_workqueue(pipeline->queue);
	WARN_ON(pipeline->stage != 3);
	return pipeline->stage_seen ? "begun" : "not begun";
}

const struct scenario ordered_queue_scenario = {
	.name = "ordered_queue",
	.size = sizeof(struct pipeline),
	.set_up = pipeline_set_up,
	.threads = {pipeline_start, pipeline_look},
	.finish = pipeline_finish,
};

/* An item is queued once while it is pending, never runs beside itself, and a flush outlasts it. */

struct refresher {
	struct work_struct work;
	bool running;
	unsigned int requests;
	unsigned int served;
	unsigned int passes;
};

static void refresher_work(struct work_struct *work)
{
	struct refresher *refresher = container_of(work, struct refresher, work);

	WARN_ON(READ_ONCE(refresher->running));
	WRITE_ONCE(refresher->running, true);
	WRITE_ONCE(refresher->served, READ_ONCE(refresher->requests));
	refresher->passes++;
	WRITE_ONCE(refresher->running, false);
}

static void refresher_request(void *state)
{
	struct refresher *refresher = state;

	WRITE_ONCE(refresher->requests, 1);
	schedule_work(&refresher->work);
}

static void refresher_request_and_flush(void *state)
{
	struct refresher *refresher = state;

	refresher_request(refresher);
	flush_work(&refresher->work);
	WARN_ON(!READ_ONCE(refresher->served));
}

static int refresher_set_up(void *state, bool fixed)
{
	struct refresher *refresher = state;

	INIT_WORK(&refresher->work, refresher_work);
	return 0;
}

static const char *refresher_finish(void *state)
{
	struct refresher *refresher = state;

	flush_work(&refresher->work);
	return refresher->passes == 1 ? "once" : refresher->passes == 2 ? "twice" : "wrong count";
}

const struct scenario one_instance_scenario = {
	.name = "one_instance",
	.size = sizeof(struct refresher),
	.set_up = refresher_set_up,
	.threads = {refresher_request, refresher_request},
	.finish = refresher_finish,
};

const struct scenario flush_scenario = {
	.name = "flush",
	.size = sizeof(struct refresher),
	.set_up = refresher_set_up,
	.threads = {refresher_request, refresher_request_and_flush},
	.finish = refresher_finish,
};

/* synchronize_rcu() outlasts every reader that could have seen the old state. */

struct gate {
	bool closed;
	bool dismantled;
	bool entered;
};

static void gate_enter(void *state)
{
	struct gate *gate = state;

	rcu_read_lock();
	if (!READ_ONCE(gate->closed)) {
		WARN_ON(READ_ONCE(gate->dismantled));
		gate->entered = true;
	}
	rcu_read_unlock();
}

static void gate_dismantle(void *state)
{
	struct gate *gate = state;

	WRITE_ONCE(gate->closed, true);
	synchronize_rcu();
	WRITE_ONCE(gate->dismantled, true);
}

static int gate_set_up(void *state, bool fixed)
{
	return 0;
}

static const char *gate_finish(void *state)
{
	struct gate *gate = state;

	return gate->entered ? "entered" : "turned away";
}

const struct scenario grace_period_scenario = {
	.name = "grace_period",
	.size = sizeof(struct gate),
	.set_up = gate_set_up,
	.threads = {gate_enter, gate_dismantle},
	.finish = gate_finish,
};

/* A tasklet does not run between tasklet_disable() and tasklet_enable(), and is not lost. */

struct ring {
	struct tasklet_struct tasklet;
	bool resizing;
	bool resized;
	const char *outcome;
};

static void ring_drain(struct tasklet_struct *tasklet)
{
	struct ring *ring = container_of(tasklet, struct ring, tasklet);

	WARN_ON(READ_ONCE(ring->resizing));
	ring->outcome = READ_ONCE(ring->resized) ? "resized first" : "drained first";
}

static void ring_notify(void *state)
{
	struct ring *ring = state;

	tasklet_schedule(&ring->tasklet);
}

static void ring_resize(void *state)
{
	struct ring *ring = state;

	tasklet_disable(&ring->tasklet);
	WRITE_ONCE(ring->resizing, true);
	WRITE_ONCE(ring->resized, true);
	WRITE_ONCE(ring->resizing, false);
	tasklet_enable(&ring->tasklet);
}

static int ring_set_up(void *state, bool fixed)
{
	struct ring *ring = state;

	ring->outcome = "lost";
	tasklet_setup(&ring->tasklet, ring_drain);
	return 0;
}

static const char *ring_finish(void *state)
{
	struct ring *ring = state;

	tasklet_kill(&ring->tasklet);
	return ring->outcome;
}

const struct scenario disabled_tasklet_scenario = {
	.name = "disabled_tasklet",
	.size = sizeof(struct ring),
	.set_up = ring_set_up,
	.threads = {ring_notify, ring_resize},
	.finish = ring_finish,
};

/* A tasklet runs on the CPU that scheduled it, and so not until that has unmasked softirqs. */

static void ring_notify_and_resize(void *state)
{
	struct ring *ring = state;

	local_bh_disable();
	tasklet_schedule(&ring->tasklet);
	WRITE_ONCE(ring->resizing, true);
	WRITE_ONCE(ring->resizing, false);
	local_bh_enable();
	WRITE_ONCE(ring->resized, true);
}

static void ring_look(void *state)
{
	const struct ring *ring = state;

	(void)READ_ONCE(ring->resized);
}

const struct scenario masked_tasklet_scenario = {
	.name = "masked_tasklet",
	.size = sizeof(struct ring),
	.set_up = ring_set_up,
	.threads = {ring_notify_and_resize, ring_look},
	.finish = ring_finish,
};

/* From Linux 6.12 on, kmem_cache_destroy() waits for the objects that kfree_rcu() was given. */

struct ticket {
	struct rcu_head rcu;
};

struct booth {
	struct mutex lock;
	struct kmem_cache *tickets;
	bool has_sold;
};

static void booth_sell(void *state)
{
	struct booth *booth = state;
	struct ticket *ticket;

	mutex_lock(&booth->lock);
	ticket = booth->tickets ? kmem_cache_alloc(booth->tickets, GFP_KERNEL) : NULL;
	if (ticket)
		kfree_rcu(ticket, rcu);
	booth->has_sold = ticket;
	mutex_unlock(&booth->lock);
}

static void booth_close(void *state)
{
	struct booth *booth = state;
	struct kmem_cache *tickets;

	mutex_lock(&booth->lock);
	tickets = booth->tickets;
	booth->tickets = NULL;
	mutex_unlock(&booth->lock);

	kmem_cache_destroy(tickets);
}

/* A cache with a constructor is merged with no other, and so is really destroyed. */
static void ticket_construct(void *ticket)
{
}

static int booth_set_up(void *state, bool fixed)
{
	struct booth *booth = state;

	mutex_init(&booth->lock);
	booth->tickets =
		kmem_cache_create("tickets", sizeof(struct ticket), 0, 0, ticket_construct);
	return booth->tickets ? 0 : -ENOMEM;
}

static const char *booth_finish(void *state)
{
	struct booth *booth = state;

	kmem_cache_destroy(booth->tickets);
	return booth->has_sold ? "sold" : "closed";
}

const struct scenario destroyed_cache_scenario = {
	.name = "destroyed_cache",
	.size = sizeof(struct booth),
	.set_up = booth_set_up,
	.threads = {booth_sell, booth_close},
	.finish = booth_finish,
};
