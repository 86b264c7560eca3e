// SPDX-License-Identifier: MIT OR GPL-2.0
/* Races with the stopping of a kernel thread. */
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/sched/task.h>
#include <linux/wait.h>

#include "scenarios.h"

/* A kernel thread looks for its stop before it says that it sleeps, and can miss the wake-up. */

struct janitor {
	bool fixed;
	struct mutex lock;
	struct task_struct *task;
	bool stopped;
	bool nudged;
};

static int janitor_loop(void *state)
{
	const struct janitor *janitor = state;

	for (;;) {
		if (janitor->fixed)
			set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (!janitor->fixed)
			set_current_state(TASK_IDLE);
		schedule();
	}

	__set_current_state(TASK_RUNNING);
	return 0;
}

static void janitor_nudge(void *state)
{
	struct janitor *janitor = state;

	mutex_lock(&janitor->lock);
	if (!janitor->stopped) {
		wake_up_process(janitor->task);
		janitor->nudged = true;
	}
	mutex_unlock(&janitor->lock);
}

static void janitor_stop(void *state)
{
	struct janitor *janitor = state;

	mutex_lock(&janitor->lock);
	janitor->stopped = true;
	mutex_unlock(&janitor->lock);
	kthread_stop(janitor->task);
}

/* It does not wait for the thread to fall asleep, as few drivers do. */
static int janitor_set_up(void *state, bool fixed)
{
	struct janitor *janitor = state;

	janitor->fixed = fixed;
	mutex_init(&janitor->lock);
	janitor->task = kthread_run(janitor_loop, janitor, "janitor");
	return PTR_ERR_OR_ZERO(janitor->task);
}

static const char *janitor_finish(void *state)
{
	struct janitor *janitor = state;

	if (!janitor->stopped)
		kthread_stop(janitor->task);
	return janitor->nudged ? "nudged" : "stopped first";
}

const struct scenario stopped_thread_scenario = {
	.name = "stopped_thread",
	.size = sizeof(struct janitor),
	.set_up = janitor_set_up,
	.threads = {janitor_nudge, janitor_stop},
	.finish = janitor_finish,
};

/* A kernel thread ends by itself, and nobody holds a reference to the task that may be stopped. */

struct courier {
	bool fixed;
	struct task_struct *task;
	wait_queue_head_t wait;
	bool has_errand;
	bool has_left;
	bool stopped;
};

static int courier_run(void *state)
{
	struct courier *courier = state;

	wait_event_idle(courier->wait, READ_ONCE(courier->has_errand) || kthread_should_stop());
	WRITE_ONCE(courier->has_left, true);
	return 0;
}

static void courier_send(void *state)
{
	struct courier *courier = state;

	WRITE_ONCE(courier->has_errand, true);
	wake_up(&courier->wait);
}

static void courier_recall(void *state)
{
	struct courier *courier = state;

	courier->stopped = !READ_ONCE(courier->has_left);
	if (courier->stopped)
		kthread_stop(courier->task);
}

static int courier_set_up(void *state, bool fixed)
{
	struct courier *courier = state;

	courier->fixed = fixed;
	init_waitqueue_head(&courier->wait);
	courier->task = kthread_run(courier_run, courier, "courier");
	if (fixed && !IS_ERR(courier->task))
		get_task_struct(courier->task);
	return PTR_ERR_OR_ZERO(courier->task);
}

static const char *courier_finish(void *state)
{
	struct courier *courier = state;

	if (!courier->stopped && !READ_ONCE(courier->has_left))
		kthread_stop(courier->task);
	if (courier->fixed)
		put_task_struct(courier->task);
	return courier->stopped ? "recalled" : "had left";
}

const struct scenario exited_thread_scenario = {
	.name = "exited_thread",
	.size = sizeof(struct courier),
	.set_up = courier_set_up,
	.threads = {courier_send, courier_recall},
	.finish = courier_finish,
};
