// SPDX-License-Identifier: MIT OR GPL-2.0
/* /dev/specimens, where each open file holds one specimen. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "interface.h"
#include "specimens.h"

/* It has no lock, which would order the threads: only SPECIMEN_RUN may be called concurrently. */
struct instance {
	const struct specimen *specimen;
	void *state;
};

/* clang-format off */
static const struct specimen *const specimens[] = {
	&work_specimen,
	&delayed_work_specimen,
	&kthread_specimen,
	&stopped_thread_specimen,
	&time_out_specimen,
	&timer_specimen,
	&hrtimer_specimen,
	&tasklet_specimen,
	&irq_thread_specimen,
	&rcu_callback_specimen,
	&kfree_rcu_specimen,
	&on_stack_specimen,
	&global_specimen,
	&double_read_specimen,
	&three_threads_specimen,
	&error_path_specimen,
	&mutex_cycle_specimen,
	&spinlock_cycle_specimen,
	&flush_under_lock_specimen,
	&lost_wake_up_specimen,
	&ordered_queue_specimen,
	&one_instance_specimen,
	&flush_specimen,
	&grace_period_specimen,
	&disabled_tasklet_specimen,
	&long_sleep_specimen,
	&far_timer_specimen,
	&early_timer_specimen,
	&bound_work_specimen,
	&bound_timer_specimen,
	&crowd_specimen,
	&hard_hang_specimen,
	&stray_work_specimen,
	&stray_timer_specimen,
	&passing_timer_specimen,
};
/* clang-format on */

static const struct specimen *specimen_named(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(specimens); i++) {
		if (!strncmp(specimens[i]->name, name, SPECIMEN_TEXT_SIZE))
			return specimens[i];
	}
	return NULL;
}

static int specimen_set_up(struct instance *instance, const void __user *argument)
{
	const struct specimen *specimen;
	struct specimen_choice choice;
	void *state;
	int error;

	if (instance->specimen)
		return -EBUSY;
	if (copy_from_user(&choice, argument, sizeof(choice)))
		return -EFAULT;

	specimen = specimen_named(choice.name);
	if (!specimen)
		return -ENOENT;

	state = kzalloc(specimen->size, GFP_KERNEL);
	if (!state)
		return -ENOMEM;

	error = specimen->set_up(state, choice.fixed);
	if (error) {
		kfree(state);
		return error;
	}

	instance->specimen = specimen;
	instance->state = state;
	return 0;
}

static int specimen_run(struct instance *instance, unsigned long thread)
{
	const struct specimen *specimen = instance->specimen;

	if (!specimen || thread < 1 || thread > SPECIMEN_MAX_THREADS)
		return -EINVAL;
	if (!specimen->threads[thread - 1])
		return -EINVAL;

	specimen->threads[thread - 1](instance->state);
	return 0;
}

static const char *specimen_take_down(struct instance *instance)
{
	const char *outcome = instance->specimen->finish(instance->state);

	kfree(instance->state);
	instance->specimen = NULL;
	return outcome;
}

static int specimen_finish(struct instance *instance, void __user *argument)
{
	char outcome[SPECIMEN_TEXT_SIZE];

	if (!instance->specimen)
		return -EINVAL;

	strscpy_pad(outcome, specimen_take_down(instance), sizeof(outcome));
	return copy_to_user(argument, outcome, sizeof(outcome)) ? -EFAULT : 0;
}

static long specimen_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct instance *instance = file->private_data;

	switch (command) {
	case SPECIMEN_SET_UP:
		return specimen_set_up(instance, (const void __user *)argument);
	case SPECIMEN_RUN:
		return specimen_run(instance, argument);
	case SPECIMEN_FINISH:
		return specimen_finish(instance, (void __user *)argument);
	default:
		return -ENOTTY;
	}
}

static int specimen_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(sizeof(struct instance), GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int specimen_release(struct inode *inode, struct file *file)
{
	struct instance *instance = file->private_data;

	if (instance->specimen)
		specimen_take_down(instance);
	kfree(instance);
	return 0;
}

static const struct file_operations specimen_operations = {
	.owner = THIS_MODULE,
	.open = specimen_open,
	.release = specimen_release,
	.unlocked_ioctl = specimen_ioctl,
};

static struct miscdevice specimen_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "specimens",
	.fops = &specimen_operations,
};

static int __init specimens_init(void)
{
	int error = misc_register(&specimen_device);

	if (error)
		return error;

	error = misc_register(&shelf_device);
	if (error)
		misc_deregister(&specimen_device);
	return error;
}

static void __exit specimens_exit(void)
{
	misc_deregister(&shelf_device);
	misc_deregister(&specimen_device);
	rcu_barrier();
}

module_init(specimens_init);
module_exit(specimens_exit);

MODULE_DESCRIPTION("Planted races and their fixed twins, for testing Baton");
MODULE_LICENSE("Dual MIT/GPL");
