/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Each scenario is a miniature driver with one race, and a flag that fixes it. The bug and its twin
 * are the same functions, so that a schedule's names fit both.
 *
 * No scenario widens its window. Each passes if its threads run one after another in any order,
 * whether deferred work runs as soon as it is queued or last of all.
 *
 * Those of guarantees.c, background.c and waits.c have no race, and ignore the flag.
 */
#ifndef SCENARIOS_H
#define SCENARIOS_H

#include <linux/types.h>

#define SCENARIO_MAX_THREADS 3

/* Every function is given the state: `size` bytes, zeroed at first, that outlive the threads. */
struct scenario {
	const char *name;
	size_t size;
	int (*set_up)(void *state, bool fixed);
	void (*threads[SCENARIO_MAX_THREADS])(void *state);
	/* Stops and frees what is left, and returns the outcome. */
	const char *(*finish)(void *state);
};

/* carried.c */
extern const struct scenario first_use_scenario;
extern const struct scenario spent_quota_scenario;

/* deadlocks.c */
extern const struct scenario mutex_cycle_scenario;
extern const struct scenario spinlock_cycle_scenario;
extern const struct scenario flush_under_lock_scenario;
extern const struct scenario lost_wake_up_scenario;

/* frees.c */
extern const struct scenario vfree_scenario;
extern const struct scenario mempool_scenario;

/* guarantees.c */
extern const struct scenario ordered_queue_scenario;
extern const struct scenario one_instance_scenario;
extern const struct scenario flush_scenario;
extern const struct scenario grace_period_scenario;
extern const struct scenario disabled_tasklet_scenario;
extern const struct scenario masked_tasklet_scenario;
extern const struct scenario destroyed_cache_scenario;

/* interrupts.c */
extern const struct scenario timer_scenario;
extern const struct scenario hrtimer_scenario;
extern const struct scenario tasklet_scenario;

/* irq_thread.c */
extern const struct scenario irq_thread_scenario;

/* kernel_thread.c */
extern const struct scenario stopped_thread_scenario;
extern const struct scenario exited_thread_scenario;

/* lifetime.c */
extern const struct scenario three_threads_scenario;
extern const struct scenario error_path_scenario;

/* nesting.c */
extern const struct scenario nested_work_scenario;
extern const struct scenario nested_timer_scenario;
extern const struct scenario nested_irq_work_scenario;
extern const struct scenario interrupted_lock_scenario;

/* opened.c */
extern const struct scenario opened_work_scenario;
extern const struct scenario pinned_timers_scenario;
extern const struct scenario opened_new_thread_scenario;
extern const struct scenario opened_callback_scenario;
extern const struct scenario opened_srcu_callback_scenario;
extern const struct scenario opened_after_readers_scenario;
extern const struct scenario opened_on_node_scenario;
extern const struct scenario opened_wait_queue_scenario;
extern const struct scenario opened_completion_scenario;
extern const struct scenario opened_usleep_scenario;
extern const struct scenario opened_rcu_work_scenario;
extern const struct scenario opened_delayed_work_scenario;
extern const struct scenario opened_timer_scenario;
extern const struct scenario opened_watchdog_scenario;
extern const struct scenario opened_thread_scenario;
extern const struct scenario opened_before_sleep_scenario;
extern const struct scenario opened_while_busy_scenario;
extern const struct scenario opened_late_scenario;
extern const struct scenario awaited_work_scenario;
extern const struct scenario leftover_scenario;

/* queues.c */
extern const struct scenario per_cpu_queue_scenario;
extern const struct scenario chained_work_scenario;
extern const struct scenario bh_work_scenario;
extern const struct scenario narrow_queue_scenario;

/* rcu.c */
extern const struct scenario rcu_callback_scenario;
extern const struct scenario kfree_rcu_scenario;
extern const struct scenario stale_rule_scenario;

/* shelf.c */
extern struct miscdevice shelf_device;

/* srcu.c */
extern const struct scenario srcu_grace_period_scenario;
extern const struct scenario srcu_callback_scenario;
extern const struct scenario srcu_domain_scenario;

/* elided_checks.c */
extern const struct scenario on_stack_scenario;
extern const struct scenario global_scenario;
extern const struct scenario double_read_scenario;

/* background.c */
extern const struct scenario background_work_scenario;
extern const struct scenario silent_holder_scenario;
extern const struct scenario once_silent_holder_scenario;

/* teardown.c */
extern const struct scenario draining_queue_scenario;
extern const struct scenario destroyed_queue_scenario;
extern const struct scenario freed_domain_scenario;
extern const struct scenario late_callback_scenario;
extern const struct scenario twice_called_scenario;

/* time_out.c */
extern const struct scenario time_out_scenario;

/* unfollowed.c */
extern const struct scenario relay_call_scenario;
extern const struct scenario polled_grace_period_scenario;
extern const struct scenario many_sleeps_scenario;
extern const struct scenario pinned_thread_scenario;

/* unlock.c */
extern const struct scenario unlock_scenario;

/* waits.c */
extern const struct scenario long_sleep_scenario;
extern const struct scenario far_timer_scenario;
extern const struct scenario early_timer_scenario;
extern const struct scenario bound_work_scenario;
extern const struct scenario bound_timer_scenario;
extern const struct scenario cross_call_scenario;
extern const struct scenario crowd_scenario;
extern const struct scenario hard_hang_scenario;

/* work.c */
extern const struct scenario work_scenario;
extern const struct scenario delayed_work_scenario;
extern const struct scenario kthread_scenario;

#endif
