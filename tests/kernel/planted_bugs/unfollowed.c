// SPDX-License-Identifier: MIT OR GPL-2.0
/* Correct uses of what Baton does not order, each of which the result has to own up to. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/rcupdate.h>
#include <linux/smp.h>

#include "scenarios.h"

static void relay_flip(void *state)
{
	WRITE_ONCE(*(bool *)state, true);
}

static void relay_sleep_often(void)
{
	for (int round = 0; round < 12; round++)
		usleep_range(100, 200);
}

static int relay_pin_itself(void *done)
{
	set_cpus_allowed_ptr(current, cpumask_of(nr_cpu_ids - 2));
	set_cpus_allowed_ptr(current, cpumask_of(nr_cpu_ids - 3));
	kthread_complete_and_exit(done, 0);
}

static void relay_start_thread(void)
{
	DECLARE_COMPLETION_ONSTACK(done);

	if (!IS_ERR(kthread_run(relay_pin_itself, &done, "relay")))
		wait_for_completion(&done);
}

static void relay_ignore(void *state)
{
}

static int relay_set_up(void *state, bool fixed)
{
	return 0;
}

static const char *relay_finish(void *state)
{
	return "done";
}

#define RELAY_SCENARIO(kind, use)                      \
	static void kind##_use(void *state)            \
	{                                              \
		use;                                   \
	}                                              \
                                                       \
	const struct scenario kind##_scenario = {      \
		.name = #kind,                         \
		.size = sizeof(bool),                  \
		.set_up = relay_set_up,                \
		.threads = {kind##_use, relay_ignore}, \
		.finish = relay_finish,                \
	}

RELAY_SCENARIO(relay_call, smp_call_function_single(nr_cpu_ids - 1, relay_flip, state, true));
RELAY_SCENARIO(polled_grace_period, poll_state_synchronize_rcu(get_state_synchronize_rcu()));
RELAY_SCENARIO(many_sleeps, relay_sleep_often());
RELAY_SCENARIO(pinned_thread, relay_start_thread());
