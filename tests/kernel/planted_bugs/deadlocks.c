// SPDX-License-Identifier: MIT OR GPL-2.0
/* Races that end in silence: two lock cycles, a flush under a lock, and a lost wake-up. */
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "scenarios.h"

/* Each direction of a bridge locks its own source first. The fix goes by address. */

struct bridge_end {
	struct mutex lock;
	unsigned int packets;
};

struct bridge {
	bool fixed;
	struct bridge_end ends[2];
};

static void bridge_forward(struct bridge *bridge, struct bridge_end *from, struct bridge_end *to)
{
	struct bridge_end *first = from;
	struct bridge_end *second = to;

	if (bridge->fixed && first > second)
		swap(first, second);

	mutex_lock(&first->lock);
	mutex_lock_nested(&second->lock, SINGLE_DEPTH_NESTING);
	to->packets += from->packets;
	from->packets = 0;
	mutex_unlock(&second->lock);
	mutex_unlock(&first->lock);
}

static void bridge_send(void *state)
{
	struct bridge *bridge = state;

	bridge_forward(bridge, &bridge->ends[0], &bridge->ends[1]);
}

static void bridge_receive(void *state)
{
	struct bridge *bridge = state;

	bridge_forward(bridge, &bridge->ends[1], &bridge->ends[0]);
}

static int bridge_set_up(void *state, bool fixed)
{
	struct bridge *bridge = state;
	size_t i;

	bridge->fixed = fixed;
	for (i = 0; i < ARRAY_SIZE(bridge->ends); i++) {
		mutex_init(&bridge->ends[i].lock);
		bridge->ends[i].packets = 1;
	}
	return 0;
}

static const char *bridge_finish(void *state)
{
	struct bridge *bridge = state;

	return bridge->ends[0].packets ? "sent first" : "received first";
}

const struct scenario mutex_cycle_scenario = {
	.name = "mutex_cycle",
	.size = sizeof(struct bridge),
	.set_up = bridge_set_up,
	.threads = {bridge_send, bridge_receive},
	.finish = bridge_finish,
};

/* The statistics' lock nests inside the queue's, but for the report, which has it outside. */

struct spool {
	bool fixed;
	spinlock_t queue_lock;
	unsigned int depth;
	spinlock_t statistics_lock;
	unsigned int submitted;
	unsigned int reported;
};

static void spool_submit(void *state)
{
	struct spool *spool = state;

	spin_lock(&spool->queue_lock);
	spool->depth++;

	spin_lock(&spool->statistics_lock);
	spool->submitted++;
	spin_unlock(&spool->statistics_lock);
	spin_unlock(&spool->queue_lock);
}

static void spool_report(void *state)
{
	struct spool *spool = state;

	if (spool->fixed)
		spin_lock(&spool->queue_lock);
	spin_lock(&spool->statistics_lock);
	spool->reported = spool->submitted;

	if (!spool->fixed)
		spin_lock(&spool->queue_lock);
	spool->reported += spool->depth;
	spin_unlock(&spool->queue_lock);
	spin_unlock(&spool->statistics_lock);
}

static int spool_set_up(void *state, bool fixed)
{
	struct spool *spool = state;

	spool->fixed = fixed;
	spin_lock_init(&spool->queue_lock);
	spin_lock_init(&spool->statistics_lock);
	return 0;
}

static const char *spool_finish(void *state)
{
	struct spool *spool = state;

	return spool->reported ? "submitted first" : "reported first";
}

const struct scenario spinlock_cycle_scenario = {
	.name = "spinlock_cycle",
	.size = sizeof(struct spool),
	.set_up = spool_set_up,
	.threads = {spool_submit, spool_report},
	.finish = spool_finish,
};

/* A reader flushes a refresh that is under way, while it holds the lock that the refresh needs. */

struct sensor {
	bool fixed;
	struct mutex lock;
	struct work_struct work;
	bool refreshing;
	unsigned int value;
	unsigned int value_seen;
};

static void sensor_refresh(struct work_struct *work)
{
	struct sensor *sensor = container_of(work, struct sensor, work);

	WRITE_ONCE(sensor->refreshing, true);
	mutex_lock(&sensor->lock);
	sensor->value++;
	WRITE_ONCE(sensor->refreshing, false);
	mutex_unlock(&sensor->lock);
}

static void sensor_trigger(void *state)
{
	struct sensor *sensor = state;

	schedule_work(&sensor->work);
}

static void sensor_read(void *state)
{
	struct sensor *sensor = state;

	if (sensor->fixed)
		flush_work(&sensor->work);

	mutex_lock(&sensor->lock);
	if (!sensor->fixed && READ_ONCE(sensor->refreshing))
		flush_work(&sensor->work);
	sensor->value_seen = sensor->value;
	mutex_unlock(&sensor->lock);
}

static int sensor_set_up(void *state, bool fixed)
{
	struct sensor *sensor = state;

	sensor->fixed = fixed;
	mutex_init(&sensor->lock);
	INIT_WORK(&sensor->work, sensor_refresh);
	return 0;
}

static const char *sensor_finish(void *state)
{
	struct sensor *sensor = state;

	cancel_work_sync(&sensor->work);
	return sensor->value_seen ? "fresh" : "stale";
}

const struct scenario flush_under_lock_scenario = {
	.name = "flush_under_lock",
	.size = sizeof(struct sensor),
	.set_up = sensor_set_up,
	.threads = {sensor_trigger, sensor_read},
	.finish = sensor_finish,
};

/* A waiter does not look at its condition again once it is on the wait queue. */

struct doorbell {
	bool fixed;
	wait_queue_head_t queue;
	bool rung;
	bool waited;
};

static void doorbell_wait(void *state)
{
	struct doorbell *doorbell = state;
	DEFINE_WAIT(wait);

	while (!READ_ONCE(doorbell->rung)) {
		doorbell->waited = true;
		prepare_to_wait(&doorbell->queue, &wait, TASK_UNINTERRUPTIBLE);
		if (!doorbell->fixed || !READ_ONCE(doorbell->rung))
			schedule();
		finish_wait(&doorbell->queue, &wait);
	}
}

static void doorbell_ring(void *state)
{
	struct doorbell *doorbell = state;

	WRITE_ONCE(doorbell->rung, true);
	wake_up(&doorbell->queue);
}

static int doorbell_set_up(void *state, bool fixed)
{
	struct doorbell *doorbell = state;

	doorbell->fixed = fixed;
	init_waitqueue_head(&doorbell->queue);
	return 0;
}

static const char *doorbell_finish(void *state)
{
	struct doorbell *doorbell = state;

	return doorbell->waited ? "waited" : "did not wait";
}

const struct scenario lost_wake_up_scenario = {
	.name = "lost_wake_up",
	.size = sizeof(struct doorbell),
	.set_up = doorbell_set_up,
	.threads = {doorbell_wait, doorbell_ring},
	.finish = doorbell_finish,
};
