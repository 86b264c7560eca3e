// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * /dev/shelf, a driver for the fuzzer. Unlike the other scenarios it takes any request at any time.
 * Its one race: the size of a lent box is read after the lock is gone.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "interface.h"
#include "scenarios.h"

static bool fixed_shelf;
module_param(fixed_shelf, bool, 0444);

struct box {
	unsigned int size;
	bool is_lent;
};

struct shelf {
	struct mutex lock;
	struct box *boxes[SHELF_PLACES];
};

static long shelf_put(struct box **place, unsigned int size)
{
	if (*place)
		return -EEXIST;

	*place = kzalloc(sizeof(**place), GFP_KERNEL);
	if (!*place)
		return -ENOMEM;

	(*place)->size = size;
	return 0;
}

static long shelf_change(struct box **place, unsigned int command, unsigned int size)
{
	if (command == SHELF_PUT)
		return shelf_put(place, size);
	if (!*place)
		return -ENOENT;

	switch (command) {
	case SHELF_TAKE:
		kfree(*place);
		*place = NULL;
		return 0;
	case SHELF_RESIZE:
		(*place)->size = size;
		return 0;
	case SHELF_LEND:
		(*place)->is_lent = !(*place)->is_lent;
		return 0;
	default:
		return -ENOTTY;
	}
}

static noinline long shelf_measure(struct shelf *shelf, unsigned int place)
{
	const struct box *box;
	long size = -ENOENT;

	mutex_lock(&shelf->lock);
	box = shelf->boxes[place];
	if (box && box->is_lent && !fixed_shelf) {
		mutex_unlock(&shelf->lock);
		return box->size;
	}

	if (box)
		size = box->size;
	mutex_unlock(&shelf->lock);
	return size;
}

static long shelf_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct shelf *shelf = file->private_data;
	struct shelf_request request;
	long result;

	if (copy_from_user(&request, (const void __user *)argument, sizeof(request)))
		return -EFAULT;
	if (request.place >= SHELF_PLACES)
		return -EINVAL;
	if (command == SHELF_MEASURE)
		return shelf_measure(shelf, request.place);

	mutex_lock(&shelf->lock);
	result = shelf_change(&shelf->boxes[request.place], command, request.size);
	mutex_unlock(&shelf->lock);
	return result;
}

static int shelf_open(struct inode *inode, struct file *file)
{
	struct shelf *shelf = kzalloc(sizeof(*shelf), GFP_KERNEL);

	if (!shelf)
		return -ENOMEM;

	mutex_init(&shelf->lock);
	file->private_data = shelf;
	return 0;
}

static int shelf_release(struct inode *inode, struct file *file)
{
	struct shelf *shelf = file->private_data;

	for (unsigned int place = 0; place < SHELF_PLACES; place++)
		kfree(shelf->boxes[place]);
	kfree(shelf);
	return 0;
}

static const struct file_operations shelf_operations = {
	.owner = THIS_MODULE,
	.open = shelf_open,
	.release = shelf_release,
	.unlocked_ioctl = shelf_ioctl,
};

struct miscdevice shelf_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "shelf",
	.fops = &shelf_operations,
};
