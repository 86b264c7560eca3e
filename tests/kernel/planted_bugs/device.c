// SPDX-License-Identifier: MIT OR GPL-2.0
/* /dev/planted_bugs, where each open file holds one scenario. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "interface.h"
#include "scenarios.h"

/* It has no lock, which would order the threads: only SCENARIO_RUN may be called concurrently. */
struct instance {
	const struct scenario *scenario;
	void *state;
};

/* clang-format off */
static const struct scenario *const scenarios[] = {
	&work_scenario,
	&delayed_work_scenario,
	&kthread_scenario,
	&stopped_thread_scenario,
	&exited_thread_scenario,
	&per_cpu_queue_scenario,
	&time_out_scenario,
	&timer_scenario,
	&hrtimer_scenario,
	&tasklet_scenario,
	&irq_thread_scenario,
	&rcu_callback_scenario,
	&kfree_rcu_scenario,
	&srcu_grace_period_scenario,
	&srcu_callback_scenario,
	&srcu_domain_scenario,
	&vfree_scenario,
	&mempool_scenario,
	&draining_queue_scenario,
	&destroyed_queue_scenario,
	&freed_domain_scenario,
	&late_callback_scenario,
	&twice_called_scenario,
	&opened_work_scenario,
	&pinned_timers_scenario,
	&opened_new_thread_scenario,
	&opened_callback_scenario,
	&opened_srcu_callback_scenario,
	&opened_after_readers_scenario,
	&opened_on_node_scenario,
	&opened_wait_queue_scenario,
	&opened_completion_scenario,
	&relay_call_scenario,
	&polled_grace_period_scenario,
	&many_sleeps_scenario,
	&pinned_thread_scenario,
	&stale_rule_scenario,
	&opened_usleep_scenario,
	&opened_rcu_work_scenario,
	&opened_delayed_work_scenario,
	&opened_timer_scenario,
	&opened_watchdog_scenario,
	&opened_thread_scenario,
	&opened_before_sleep_scenario,
	&opened_while_busy_scenario,
	&opened_late_scenario,
	&awaited_work_scenario,
	&leftover_scenario,
	&nested_work_scenario,
	&nested_timer_scenario,
	&nested_irq_work_scenario,
	&interrupted_lock_scenario,
	&unlock_scenario,
	&on_stack_scenario,
	&global_scenario,
	&double_read_scenario,
	&three_threads_scenario,
	&error_path_scenario,
	&mutex_cycle_scenario,
	&spinlock_cycle_scenario,
	&flush_under_lock_scenario,
	&lost_wake_up_scenario,
	&ordered_queue_scenario,
	&one_instance_scenario,
	&flush_scenario,
	&grace_period_scenario,
	&disabled_tasklet_scenario,
	&masked_tasklet_scenario,
	&destroyed_cache_scenario,
	&chained_work_scenario,
	&bh_work_scenario,
	&long_sleep_scenario,
	&far_timer_scenario,
	&early_timer_scenario,
	&bound_work_scenario,
	&bound_timer_scenario,
	&cross_call_scenario,
	&narrow_queue_scenario,
	&first_use_scenario,
	&spent_quota_scenario,
	&crowd_scenario,
	&hard_hang_scenario,
	&background_work_scenario,
	&silent_holder_scenario,
	&once_silent_holder_scenario,
};
/* clang-format on */

static const struct scenario *scenario_named(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(scenarios); i++) {
		if (!strncmp(scenarios[i]->name, name, SCENARIO_TEXT_SIZE))
			return scenarios[i];
	}
	return NULL;
}

static int scenario_set_up(struct instance *instance, const void __user *argument)
{
	const struct scenario *scenario;
	struct scenario_choice choice;
	void *state;
	int error;

	if (instance->scenario)
		return -EBUSY;
	if (copy_from_user(&choice, argument, sizeof(choice)))
		return -EFAULT;

	scenario = scenario_named(choice.name);
	if (!scenario)
		return -ENOENT;

	state = kzalloc(scenario->size, GFP_KERNEL);
	if (!state)
		return -ENOMEM;

	error = scenario->set_up(state, choice.fixed);
	if (error) {
		kfree(state);
		return error;
	}

	instance->scenario = scenario;
	instance->state = state;
	return 0;
}

static int scenario_run(struct instance *instance, unsigned long thread)
{
	const struct scenario *scenario = instance->scenario;

	if (!scenario || thread < 1 || thread > SCENARIO_MAX_THREADS)
		return -EINVAL;
	if (!scenario->threads[thread - 1])
		return -EINVAL;

	scenario->threads[thread - 1](instance->state);
	return 0;
}

static const char *scenario_take_down(struct instance *instance)
{
	const char *outcome = instance->scenario->finish(instance->state);

	kfree(instance->state);
	instance->scenario = NULL;
	return outcome;
}

static int scenario_finish(struct instance *instance, void __user *argument)
{
	char outcome[SCENARIO_TEXT_SIZE];

	if (!instance->scenario)
		return -EINVAL;

	strscpy_pad(outcome, scenario_take_down(instance), sizeof(outcome));
	return copy_to_user(argument, outcome, sizeof(outcome)) ? -EFAULT : 0;
}

static long scenario_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct instance *instance = file->private_data;

	switch (command) {
	case SCENARIO_SET_UP:
		return scenario_set_up(instance, (const void __user *)argument);
	case SCENARIO_RUN:
		return scenario_run(instance, argument);
	case SCENARIO_FINISH:
		return scenario_finish(instance, (void __user *)argument);
	default:
		return -ENOTTY;
	}
}

static int scenario_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(sizeof(struct instance), GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int scenario_release(struct inode *inode, struct file *file)
{
	struct instance *instance = file->private_data;

	if (instance->scenario)
		scenario_take_down(instance);
	kfree(instance);
	return 0;
}

static const struct file_operations scenario_operations = {
	.owner = THIS_MODULE,
	.open = scenario_open,
	.release = scenario_release,
	.unlocked_ioctl = scenario_ioctl,
};

static struct miscdevice scenario_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "planted_bugs",
	.fops = &scenario_operations,
};

/* The module loader of some kernels makes such a copy, to an address without KASAN's shadow. */
static void __init copy_nothing(void)
{
	void *beyond_memory = (void *)PAGE_OFFSET + 64ul * SZ_1G;
	size_t size = 0;

	OPTIMIZER_HIDE_VAR(size);
	memcpy(beyond_memory, &scenario_device, size);
}

static int __init planted_bugs_init(void)
{
	int error;

	copy_nothing();
	error = misc_register(&scenario_device);
	if (error)
		return error;

	error = misc_register(&shelf_device);
	if (error)
		misc_deregister(&scenario_device);
	return error;
}

static void __exit planted_bugs_exit(void)
{
	misc_deregister(&shelf_device);
	misc_deregister(&scenario_device);
	rcu_barrier();
}

module_init(planted_bugs_init);
module_exit(planted_bugs_exit);

MODULE_DESCRIPTION("Planted races and their fixed twins, for testing Baton");
MODULE_LICENSE("Dual MIT/GPL");
