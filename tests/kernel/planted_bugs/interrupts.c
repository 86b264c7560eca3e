// SPDX-License-Identifier: MIT OR GPL-2.0
/* Races with deferred work that runs in an interrupt: a timer, an hrtimer and a tasklet. */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/timer.h>

#include "scenarios.h"

#ifndef HAS_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (callback))
#endif

/* timer_delete() does not wait for a callback that has started, which finds the power off. */

#define HEARTBEAT_INTERVAL (HZ / 10)

struct heartbeat {
	bool fixed;
	struct mutex lock;
	bool suspended;
	bool powered;
	struct timer_list timer;
	unsigned int beats;
};

static void heartbeat_expired(struct timer_list *timer)
{
	struct heartbeat *heartbeat = container_of(timer, struct heartbeat, timer);

	WARN_ON(!READ_ONCE(heartbeat->powered));
	heartbeat->beats++;
}

static void heartbeat_arm(void *state)
{
	struct heartbeat *heartbeat = state;

	mutex_lock(&heartbeat->lock);
	if (!heartbeat->suspended)
		mod_timer(&heartbeat->timer, jiffies + HEARTBEAT_INTERVAL);
	mutex_unlock(&heartbeat->lock);
}

static void heartbeat_suspend(void *state)
{
	struct heartbeat *heartbeat = state;

	mutex_lock(&heartbeat->lock);
	heartbeat->suspended = true;
	mutex_unlock(&heartbeat->lock);

	if (heartbeat->fixed)
		timer_delete_sync(&heartbeat->timer);
	else
		timer_delete(&heartbeat->timer);
	WRITE_ONCE(heartbeat->powered, false);
}

static int heartbeat_set_up(void *state, bool fixed)
{
	struct heartbeat *heartbeat = state;

	heartbeat->fixed = fixed;
	heartbeat->powered = true;
	mutex_init(&heartbeat->lock);
	timer_setup(&heartbeat->timer, heartbeat_expired, 0);
	return 0;
}

static const char *heartbeat_finish(void *state)
{
	struct heartbeat *heartbeat = state;

	timer_delete_sync(&heartbeat->timer);
	return heartbeat->beats ? "expired" : "not expired";
}

const struct scenario timer_scenario = {
	.name = "timer",
	.size = sizeof(struct heartbeat),
	.set_up = heartbeat_set_up,
	.threads = {heartbeat_arm, heartbeat_suspend},
	.finish = heartbeat_finish,
};

/* A buffer is replaced without the lock under which a hard interrupt fills it. */

#define SAMPLE_INTERVAL_MS 100

struct samples {
	unsigned int count;
};

struct sampler {
	bool fixed;
	raw_spinlock_t lock;
	struct hrtimer timer;
	struct samples *buffer;
	struct samples *spare;
};

static enum hrtimer_restart sampler_tick(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);

	raw_spin_lock(&sampler->lock);
	sampler->buffer->count++;
	raw_spin_unlock(&sampler->lock);
	return HRTIMER_NORESTART;
}

static void sampler_start(void *state)
{
	struct sampler *sampler = state;

	hrtimer_start(&sampler->timer, ms_to_ktime(SAMPLE_INTERVAL_MS), HRTIMER_MODE_REL_HARD);
}

static void sampler_replace_buffer(void *state)
{
	struct sampler *sampler = state;
	struct samples *old = sampler->buffer;

	if (sampler->fixed)
		raw_spin_lock_irq(&sampler->lock);
	sampler->buffer = sampler->spare;
	if (sampler->fixed)
		raw_spin_unlock_irq(&sampler->lock);

	sampler->spare = NULL;
	kfree(old);
}

static int sampler_set_up(void *state, bool fixed)
{
	struct sampler *sampler = state;

	sampler->fixed = fixed;
	raw_spin_lock_init(&sampler->lock);
	hrtimer_setup(&sampler->timer, sampler_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);

	sampler->buffer = kzalloc(sizeof(*sampler->buffer), GFP_KERNEL);
	sampler->spare = kzalloc(sizeof(*sampler->spare), GFP_KERNEL);
	if (sampler->buffer && sampler->spare)
		return 0;

	kfree(sampler->buffer);
	kfree(sampler->spare);
	return -ENOMEM;
}

static const char *sampler_finish(void *state)
{
	struct sampler *sampler = state;
	unsigned int count;

	hrtimer_cancel(&sampler->timer);
	count = sampler->buffer->count;
	kfree(sampler->buffer);
	kfree(sampler->spare);
	return count ? "sample kept" : "sample dropped";
}

const struct scenario hrtimer_scenario = {
	.name = "hrtimer",
	.size = sizeof(struct sampler),
	.set_up = sampler_set_up,
	.threads = {sampler_start, sampler_replace_buffer},
	.finish = sampler_finish,
};

/* An abort retires a transfer before it has killed the tasklet that does the same. */

struct transfer {
	unsigned long address;
};

struct engine {
	bool fixed;
	struct mutex lock;
	bool aborted;
	struct tasklet_struct tasklet;
	struct transfer *active;
	bool completed;
};

static bool engine_retire(struct engine *engine)
{
	struct transfer *transfer = engine->active;

	if (!transfer)
		return false;

	engine->active = NULL;
	kfree(transfer);
	return true;
}

static void engine_complete(struct tasklet_struct *tasklet)
{
	struct engine *engine = container_of(tasklet, struct engine, tasklet);

	engine->completed = engine_retire(engine);
}

static void engine_notify(void *state)
{
	struct engine *engine = state;

	mutex_lock(&engine->lock);
	if (!engine->aborted)
		tasklet_schedule(&engine->tasklet);
	mutex_unlock(&engine->lock);
}

static void engine_abort(void *state)
{
	struct engine *engine = state;

	mutex_lock(&engine->lock);
	engine->aborted = true;
	mutex_unlock(&engine->lock);

	if (engine->fixed)
		tasklet_kill(&engine->tasklet);
	engine_retire(engine);
	if (!engine->fixed)
		tasklet_kill(&engine->tasklet);
}

static int engine_set_up(void *state, bool fixed)
{
	struct engine *engine = state;

	engine->fixed = fixed;
	mutex_init(&engine->lock);
	tasklet_setup(&engine->tasklet, engine_complete);
	engine->active = kzalloc(sizeof(*engine->active), GFP_KERNEL);
	return engine->active ? 0 : -ENOMEM;
}

static const char *engine_finish(void *state)
{
	struct engine *engine = state;

	tasklet_kill(&engine->tasklet);
	kfree(engine->active);
	return engine->completed ? "completed" : "aborted";
}

const struct scenario tasklet_scenario = {
	.name = "tasklet",
	.size = sizeof(struct engine),
	.set_up = engine_set_up,
	.threads = {engine_notify, engine_abort},
	.finish = engine_finish,
};
