/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * A specimen is a miniature driver with one race, and a flag that fixes it. The bug and its twin
 * are the same functions, so that a schedule's names fit both.
 *
 * No specimen widens its window. Each passes if its threads run one after another in any order,
 * whether deferred work runs as soon as it is queued or last of all.
 *
 * Those of guarantees.c, strays.c and waits.c have no race, and ignore the flag.
 */
#ifndef SPECIMENS_H
#define SPECIMENS_H

#include <linux/types.h>

#define SPECIMEN_MAX_THREADS 3

/* Every function is given the state: `size` bytes, zeroed at first, that outlive the threads. */
struct specimen {
	const char *name;
	size_t size;
	int (*set_up)(void *state, bool fixed);
	void (*threads[SPECIMEN_MAX_THREADS])(void *state);
	/* Stops and frees what is left, and returns the outcome. */
	const char *(*finish)(void *state);
};

/* deadlocks.c */
extern const struct specimen mutex_cycle_specimen;
extern const struct specimen spinlock_cycle_specimen;
extern const struct specimen flush_under_lock_specimen;
extern const struct specimen lost_wake_up_specimen;

/* guarantees.c */
extern const struct specimen ordered_queue_specimen;
extern const struct specimen one_instance_specimen;
extern const struct specimen flush_specimen;
extern const struct specimen grace_period_specimen;
extern const struct specimen disabled_tasklet_specimen;

/* interrupts.c */
extern const struct specimen timer_specimen;
extern const struct specimen hrtimer_specimen;
extern const struct specimen tasklet_specimen;

/* irq_thread.c */
extern const struct specimen irq_thread_specimen;

/* kernel_thread.c */
extern const struct specimen stopped_thread_specimen;

/* lifetime.c */
extern const struct specimen three_threads_specimen;
extern const struct specimen error_path_specimen;

/* rcu.c */
extern const struct specimen rcu_callback_specimen;
extern const struct specimen kfree_rcu_specimen;

/* shelf.c */
extern struct miscdevice shelf_device;

/* storage.c */
extern const struct specimen on_stack_specimen;
extern const struct specimen global_specimen;
extern const struct specimen double_read_specimen;

/* strays.c */
extern const struct specimen stray_work_specimen;
extern const struct specimen stray_timer_specimen;
extern const struct specimen passing_timer_specimen;

/* time_out.c */
extern const struct specimen time_out_specimen;

/* waits.c */
extern const struct specimen long_sleep_specimen;
extern const struct specimen far_timer_specimen;
extern const struct specimen early_timer_specimen;
extern const struct specimen bound_work_specimen;
extern const struct specimen bound_timer_specimen;
extern const struct specimen crowd_specimen;
extern const struct specimen hard_hang_specimen;

/* work.c */
extern const struct specimen work_specimen;
extern const struct specimen delayed_work_specimen;
extern const struct specimen kthread_specimen;

#endif
