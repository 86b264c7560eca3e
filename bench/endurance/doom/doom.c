// SPDX-License-Identifier: MIT OR GPL-2.0
/* A write to /sys/module/doom/parameters/now is a kernel bug. */
#include <linux/module.h>

static int set_doom(const char *value, const struct kernel_param *parameter)
{
	BUG();
}

module_param_call(now, set_doom, NULL, NULL, 0200);
MODULE_DESCRIPTION("Panics on request");
MODULE_LICENSE("Dual MIT/GPL");
