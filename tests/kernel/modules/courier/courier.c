// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * /dev/courier, a driver whose calls do not race with each other. Its bug is in the last close,
 * which frees the parcel without waiting for the work that delivers it.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static int *parcel;

static void courier_deliver(struct work_struct *work)
{
	WRITE_ONCE(*READ_ONCE(parcel), 1);
}

static DECLARE_WORK(delivery, courier_deliver);

static long courier_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	schedule_work(&delivery);
	return 0;
}

static int courier_open(struct inode *inode, struct file *file)
{
	parcel = kzalloc(sizeof(*parcel), GFP_KERNEL);
	return parcel ? 0 : -ENOMEM;
}

static int courier_mmap(struct file *file, struct vm_area_struct *area)
{
	return 0;
}

static int courier_release(struct inode *inode, struct file *file)
{
	kfree(parcel);
	return 0;
}

static const struct file_operations courier_operations = {
	.owner = THIS_MODULE,
	.open = courier_open,
	.mmap = courier_mmap,
	.release = courier_release,
	.unlocked_ioctl = courier_ioctl,
};

static struct miscdevice courier_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "courier",
	.fops = &courier_operations,
};

module_misc_device(courier_device);
MODULE_DESCRIPTION("A race between deferred work and the last close");
MODULE_LICENSE("Dual MIT/GPL");
