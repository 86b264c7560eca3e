// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Opening a gauge starts something that reads its buffer. Closing it frees the buffer, and only the
 * fix waits until that something has stopped.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/slab.h>
#include <linux/srcu.h>
#include <linux/timer.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "scenarios.h"

#define POLL_MS 50
#define WATCHDOG_DELAY (5 * HZ)

DEFINE_STATIC_SRCU(gauge_domain);

struct gauge {
	bool fixed;
	unsigned int *buffer;
	bool was_read;
	unsigned long deadline;

	struct work_struct work;
	struct delayed_work delayed;
	struct rcu_work after_readers;
	struct rcu_head rcu;
	bool has_callback;
	struct timer_list timer;
	struct task_struct *thread;
	struct completion started;
	wait_queue_head_t requests;
	bool is_asked;
	struct completion asked;
	struct completion served;
};

static noinline void gauge_read(struct gauge *gauge)
{
	const unsigned int *buffer = READ_ONCE(gauge->buffer);

	if (buffer && !READ_ONCE(*buffer))
		WRITE_ONCE(gauge->was_read, true);
}

static void gauge_work(struct work_struct *work)
{
	gauge_read(container_of(work, struct gauge, work));
}

static void gauge_delayed_work(struct work_struct *work)
{
	gauge_read(container_of(work, struct gauge, delayed.work));
}

static void gauge_settle(struct work_struct *work)
{
	usleep_range(POLL_MS * USEC_PER_MSEC, 2 * POLL_MS * USEC_PER_MSEC);
	gauge_work(work);
}

static void gauge_await_readers(struct work_struct *work)
{
	queue_rcu_work(system_long_wq, &container_of(work, struct gauge, work)->after_readers);
}

static void gauge_after_readers(struct work_struct *work)
{
	gauge_read(container_of(work, struct gauge, after_readers.work));
}

static void gauge_start(struct gauge *gauge, work_func_t function)
{
	INIT_WORK(&gauge->work, function);
	schedule_work(&gauge->work);
}

/* Like most watchdogs, it does nothing if it finds itself early. */
static void gauge_expired(struct timer_list *timer)
{
	struct gauge *gauge = container_of(timer, struct gauge, timer);

	if (time_after_eq(jiffies, gauge->deadline))
		gauge_read(gauge);
}

static int gauge_poll(void *state)
{
	complete(&((struct gauge *)state)->started);
	while (!kthread_should_stop()) {
		schedule_timeout_uninterruptible(msecs_to_jiffies(POLL_MS));
		gauge_read(state);
	}
	return 0;
}

static int gauge_serve(void *state)
{
	struct gauge *gauge = state;

	wait_event_interruptible(gauge->requests, READ_ONCE(gauge->is_asked));
	gauge_read(gauge);
	complete(&gauge->served);
	wait_event_interruptible(gauge->requests, kthread_should_stop());
	return 0;
}

static int gauge_serve_once_asked(void *state)
{
	return wait_for_completion_interruptible(&((struct gauge *)state)->asked)
		       ?: gauge_serve(state);
}

/* Returns once the thread is asleep. */
static void gauge_start_server(struct gauge *gauge, int (*serve)(void *state))
{
	gauge->thread = kthread_run(serve, gauge, "gauge");
	while (!wq_has_sleeper(&gauge->requests) && !swq_has_sleeper(&gauge->asked.wait))
		usleep_range(2000, 3000);
	usleep_range(2000, 3000);
	WRITE_ONCE(gauge->is_asked, true);
}

static void gauge_callback(struct rcu_head *head)
{
	gauge_read(container_of(head, struct gauge, rcu));
}

static void gauge_stop(struct gauge *gauge)
{
	struct task_struct *thread = xchg(&gauge->thread, NULL);

	cancel_work_sync(&gauge->work);
	flush_rcu_work(&gauge->after_readers);
	cancel_delayed_work_sync(&gauge->delayed);
	timer_delete_sync(&gauge->timer);
	if (thread)
		kthread_stop(thread);
	if (gauge->has_callback) {
		rcu_barrier();
		srcu_barrier(&gauge_domain);
	}
}

static void gauge_close(void *state)
{
	struct gauge *gauge = state;

	if (gauge->fixed && gauge->is_asked)
		wait_for_completion(&gauge->served);
	else if (gauge->fixed)
		gauge_stop(gauge);

	cancel_work(&gauge->work);
	cancel_delayed_work(&gauge->delayed);
	timer_delete(&gauge->timer);
	kfree(xchg(&gauge->buffer, NULL));
}

static void gauge_ignore(void *state)
{
}

static int gauge_open(struct gauge *gauge, bool fixed)
{
	gauge->fixed = fixed;
	INIT_WORK(&gauge->work, gauge_work);
	INIT_RCU_WORK(&gauge->after_readers, gauge_after_readers);
	INIT_DELAYED_WORK(&gauge->delayed, gauge_delayed_work);
	timer_setup(&gauge->timer, gauge_expired, 0);
	init_completion(&gauge->started);
	init_completion(&gauge->asked);
	init_completion(&gauge->served);
	init_waitqueue_head(&gauge->requests);
	gauge->buffer = kzalloc(sizeof(*gauge->buffer), GFP_KERNEL);
	return gauge->buffer ? 0 : -ENOMEM;
}

static const char *gauge_finish(void *state)
{
	struct gauge *gauge = state;

	gauge_stop(gauge);
	kfree(gauge->buffer);
	return gauge->was_read ? "read" : "not read";
}

static void gauge_arm(struct gauge *gauge, unsigned long delay)
{
	gauge->deadline = jiffies + delay;
	mod_timer(&gauge->timer, gauge->deadline);
}

#define GAUGE_SCENARIO(kind, start)                         \
	static int kind##_set_up(void *state, bool fixed)   \
	{                                                   \
		struct gauge *gauge = state;                \
		const int error = gauge_open(gauge, fixed); \
                                                            \
		if (!error) {                               \
			start;                              \
		}                                           \
		return error;                               \
	}                                                   \
                                                            \
	const struct scenario kind##_scenario = {           \
		.name = #kind,                              \
		.size = sizeof(struct gauge),               \
		.set_up = kind##_set_up,                    \
		.threads = {gauge_ignore, gauge_close},     \
		.finish = gauge_finish,                     \
	}

GAUGE_SCENARIO(opened_work, schedule_work(&gauge->work));
GAUGE_SCENARIO(opened_usleep, gauge_start(gauge, gauge_settle));
GAUGE_SCENARIO(opened_rcu_work, gauge_start(gauge, gauge_await_readers));
GAUGE_SCENARIO(opened_delayed_work, schedule_delayed_work(&gauge->delayed, 1));
GAUGE_SCENARIO(opened_timer, gauge_arm(gauge, msecs_to_jiffies(POLL_MS)));
GAUGE_SCENARIO(opened_watchdog, gauge_arm(gauge, WATCHDOG_DELAY));
GAUGE_SCENARIO(opened_callback,
	       (gauge->has_callback = true, call_rcu(&gauge->rcu, gauge_callback)));
GAUGE_SCENARIO(opened_srcu_callback,
	       (gauge->has_callback = true, call_srcu(&gauge_domain, &gauge->rcu, gauge_callback)));
GAUGE_SCENARIO(opened_after_readers, queue_rcu_work(system_long_wq, &gauge->after_readers));
GAUGE_SCENARIO(opened_on_node, queue_work_node(NUMA_NO_NODE, system_unbound_wq, &gauge->work));
GAUGE_SCENARIO(opened_wait_queue,
	       (gauge_start_server(gauge, gauge_serve), wake_up(&gauge->requests)));
GAUGE_SCENARIO(opened_completion,
	       (gauge_start_server(gauge, gauge_serve_once_asked), complete(&gauge->asked)));
GAUGE_SCENARIO(opened_new_thread, gauge->thread = kthread_run(gauge_poll, gauge, "gauge"));

/* The set-up waits for the thread, which is then polling when the run starts. */
GAUGE_SCENARIO(opened_thread, (gauge->thread = kthread_run(gauge_poll, gauge, "rcu-gauge"),
			       wait_for_completion(&gauge->started)));

/* The set-up sleeps, so the kernel gets its timer for a while. */
GAUGE_SCENARIO(opened_before_sleep, (gauge_arm(gauge, HZ / 2), msleep(10)));

static void gauge_warm_up(struct timer_list *timer)
{
	complete(&container_of(timer, struct gauge, timer)->started);
	mdelay(300);
}

/* Another CPU is still busy when the set-up ends, so that the run has to wait for its start. */
static void gauge_start_while_busy(struct gauge *gauge)
{
	timer_setup(&gauge->timer, gauge_warm_up, TIMER_PINNED);
	gauge->timer.expires = jiffies + 1;
	add_timer_on(&gauge->timer, 1);
	wait_for_completion(&gauge->started);
	schedule_work(&gauge->work);
}

GAUGE_SCENARIO(opened_while_busy, gauge_start_while_busy(gauge));
GAUGE_SCENARIO(opened_late, (mdelay(1100), schedule_work(&gauge->work), mdelay(100)));

/* The set-up waits for its own work, which leaves the threads nothing to race with. */
GAUGE_SCENARIO(awaited_work, (schedule_work(&gauge->work), flush_work(&gauge->work),
			      schedule_delayed_work(&gauge->delayed, 1), msleep(40)));

/* A late request arms a timer that nobody cancels. It outlives the file, and so the run. */

struct kettle {
	bool fixed;
	bool is_off;
	struct timer_list timer;
};

static void kettle_boiled(struct timer_list *timer)
{
}

static void kettle_switch_on(void *state)
{
	struct kettle *kettle = state;

	if (!READ_ONCE(kettle->is_off))
		mod_timer(&kettle->timer, jiffies + WATCHDOG_DELAY);
}

static void kettle_switch_off(void *state)
{
	struct kettle *kettle = state;

	WRITE_ONCE(kettle->is_off, true);
	timer_delete_sync(&kettle->timer);
}

static int kettle_set_up(void *state, bool fixed)
{
	struct kettle *kettle = state;

	kettle->fixed = fixed;
	timer_setup(&kettle->timer, kettle_boiled, 0);
	return 0;
}

static const char *kettle_finish(void *state)
{
	struct kettle *kettle = state;

	if (kettle->fixed)
		timer_delete_sync(&kettle->timer);
	return "off";
}

const struct scenario leftover_scenario = {
	.name = "leftover",
	.size = sizeof(struct kettle),
	.set_up = kettle_set_up,
	.threads = {kettle_switch_on, kettle_switch_off},
	.finish = kettle_finish,
};
