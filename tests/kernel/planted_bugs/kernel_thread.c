// SPDX-License-Identifier: MIT OR GPL-2.0
/* A kernel thread looks for its stop before it says that it sleeps, and can miss the wake-up. */
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/sched.h>

#include "scenarios.h"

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
