// SPDX-License-Identifier: MIT OR GPL-2.0
/* What a workqueue's flags promise, and what they do not. */
#include <linux/preempt.h>
#include <linux/workqueue.h>

#include "scenarios.h"

struct turnstile {
	struct workqueue_struct *queue;
	bool is_bh;
	struct work_struct entry;
	struct work_struct exit;
	bool busy;
	const char *outcome;
};

static void turnstile_turn(struct turnstile *turnstile, const char *outcome)
{
	WARN_ON(turnstile->is_bh != !!in_serving_softirq());
	WARN_ON(READ_ONCE(turnstile->busy));
	WRITE_ONCE(turnstile->busy, true);
	turnstile->outcome = outcome;
	WRITE_ONCE(turnstile->busy, false);
}

static void turnstile_enter(struct work_struct *work)
{
	turnstile_turn(container_of(work, struct turnstile, entry), "entered last");
}

static void turnstile_leave(struct work_struct *work)
{
	turnstile_turn(container_of(work, struct turnstile, exit), "left last");
}

static void turnstile_request_entry(void *state)
{
	struct turnstile *turnstile = state;

	queue_work(turnstile->queue, &turnstile->entry);
}

static void turnstile_request_exit(void *state)
{
	struct turnstile *turnstile = state;

	queue_work(turnstile->queue, &turnstile->exit);
}

static int turnstile_init(struct turnstile *turnstile, work_func_t enter,
			  struct workqueue_struct *queue)
{
	INIT_WORK(&turnstile->entry, enter);
	INIT_WORK(&turnstile->exit, turnstile_leave);
	turnstile->queue = queue;
	return queue ? 0 : -ENOMEM;
}

static const char *turnstile_finish(void *state)
{
	struct turnstile *turnstile = state;

	destroy_workqueue(turnstile->queue);
	return turnstile->outcome;
}

#define TURNSTILE_SCENARIO(kind, start, second)               \
	const struct scenario kind##_scenario = {             \
		.name = #kind,                                \
		.size = sizeof(struct turnstile),             \
		.set_up = start,                              \
		.threads = {turnstile_request_entry, second}, \
		.finish = turnstile_finish,                   \
	}

/* create_workqueue() runs one item at a time on each CPU, so those of two threads can overlap. */
static int turnstile_set_up(void *state, bool fixed)
{
	return turnstile_init(state, turnstile_enter,
			      fixed ? alloc_ordered_workqueue("turnstile", 0)
				    : create_workqueue("turnstile"));
}

TURNSTILE_SCENARIO(per_cpu_queue, turnstile_set_up, turnstile_request_exit);

/* What an item queues on such a queue stays on its CPU, and waits for it. These have no race. */
static void turnstile_pass_through(struct work_struct *work)
{
	turnstile_request_exit(container_of(work, struct turnstile, entry));
	turnstile_enter(work);
}

static void turnstile_look(void *state)
{
	const struct turnstile *turnstile = state;

	(void)READ_ONCE(turnstile->busy);
}

static int turnstile_set_up_chain(void *state, bool fixed)
{
	return turnstile_init(state, turnstile_pass_through, create_workqueue("turnstile"));
}

TURNSTILE_SCENARIO(chained_work, turnstile_set_up_chain, turnstile_look);

static int turnstile_set_up_bh(void *state, bool fixed)
{
#ifdef WORK_OFFQ_DISABLE_MASK
	/* WQ_BH, with WQ_PERCPU in the versions that ask for it. Others refuse it. */
	const unsigned int flags = __WQ_BH_ALLOWS & ~WQ_HIGHPRI;

	((struct turnstile *)state)->is_bh = true;
	return turnstile_init(state, turnstile_pass_through,
			      alloc_workqueue("turnstile", flags, 0));
#else
	return -EOPNOTSUPP;
#endif
}

TURNSTILE_SCENARIO(bh_work, turnstile_set_up_bh, turnstile_look);
