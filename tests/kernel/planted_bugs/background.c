// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Work that is no part of a run, and needs a lock that thread 2 can be stopped with. The set-up
 * starts it, on thread 1's CPU.
 */
#include <linux/spinlock.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "scenarios.h"

struct meter {
	spinlock_t lock;
	struct delayed_work work;
	struct timer_list timer;
	bool is_sampled;
	/* These two are words, as READ_ONCE_NOCHECK() takes nothing else. */
	unsigned long is_busy;
	unsigned long has_waiter;
	unsigned long reading;
	bool has_met;
};

/* It outlives a run. */
static bool has_ever_met;

static void meter_sample(struct meter *meter)
{
	if (!spin_trylock_bh(&meter->lock)) {
		WRITE_ONCE(meter->has_waiter, true);
		spin_lock_bh(&meter->lock);
	}
	spin_unlock_bh(&meter->lock);
}

static void meter_work(struct work_struct *work)
{
	struct meter *meter = container_of(work, struct meter, work.work);

	meter_sample(meter);
	schedule_delayed_work(&meter->work, 1);
}

static void meter_expired(struct timer_list *timer)
{
	meter_sample(container_of(timer, struct meter, timer));
	mod_timer(timer, jiffies + 1);
}

/* If thread 2 is stopped with the lock, this stays, untraced, until a sample has come to it. */
static void meter_watch(void *state)
{
	struct meter *meter = state;

	meter->has_met = meter->is_sampled && READ_ONCE(meter->is_busy);
	if (!meter->has_met)
		return;

	while (READ_ONCE_NOCHECK(meter->is_busy) && !READ_ONCE_NOCHECK(meter->has_waiter))
		cpu_relax();
}

static void meter_update(void *state)
{
	struct meter *meter = state;

	spin_lock_bh(&meter->lock);
	WRITE_ONCE(meter->is_busy, true);
	WRITE_ONCE(meter->reading, 1);
	WRITE_ONCE(meter->is_busy, false);
	spin_unlock_bh(&meter->lock);
}

static void meter_init(struct meter *meter)
{
	spin_lock_init(&meter->lock);
	INIT_DELAYED_WORK(&meter->work, meter_work);
	timer_setup(&meter->timer, meter_expired, TIMER_PINNED);
}

static const char *meter_finish(void *state)
{
	struct meter *meter = state;

	cancel_delayed_work_sync(&meter->work);
	timer_delete_sync(&meter->timer);
	has_ever_met |= meter->has_met;
	return meter->has_met ? "met" : "not met";
}

#define METER_SCENARIO(kind, start)                     \
	const struct scenario kind##_scenario = {       \
		.name = #kind,                          \
		.size = sizeof(struct meter),           \
		.set_up = start,                        \
		.threads = {meter_watch, meter_update}, \
		.finish = meter_finish,                 \
	}

static int meter_start_work(void *state, bool fixed)
{
	struct meter *meter = state;

	meter_init(meter);
	meter->is_sampled = true;
	schedule_delayed_work(&meter->work, 1);
	return 0;
}

METER_SCENARIO(background_work, meter_start_work);

static int meter_start_timer(void *state, bool fixed)
{
	struct meter *meter = state;

	meter_init(meter);
	meter->is_sampled = true;
	mod_timer(&meter->timer, jiffies + 1);
	return 0;
}

METER_SCENARIO(background_timer, meter_start_timer);

static int meter_start_timer_until_met(void *state, bool fixed)
{
	if (!has_ever_met)
		return meter_start_timer(state, fixed);

	meter_init(state);
	return 0;
}

METER_SCENARIO(passing_timer, meter_start_timer_until_met);
