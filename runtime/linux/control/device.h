/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * /dev/baton, through which the guest maps the memory that is shared with the host, and the two
 * streams that end in that memory: the kernel's console and the test's output. The host can read
 * whatever was written at once, so a panic loses none of it.
 */
#ifndef BATON_LINUX_DEVICE_H
#define BATON_LINUX_DEVICE_H

#include <linux/stdarg.h>

#include "../runtime.h"

int baton_register_device(void);

/* Wakes the host. */
void baton_ring_doorbell(void);

/* Calls vprintk() so that the text is on the console when it returns. */
int baton_print_at_once(int (*print)(const char *format, va_list arguments), const char *format,
			va_list arguments);

#endif
