// SPDX-License-Identifier: MIT OR GPL-2.0
/* A write to /sys/module/panic_button/parameters/now is a kernel bug. */
#include <linux/module.h>

static int press_button(const char *value, const struct kernel_param *parameter)
{
	BUG();
}

module_param_call(now, press_button, NULL, NULL, 0200);
MODULE_DESCRIPTION("Panics on request");
MODULE_LICENSE("Dual MIT/GPL");
