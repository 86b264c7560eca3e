/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Remembers which workqueues are ordered, and so run one item at a time. A queue's own flags are
 * private to workqueue.c, so they are noted when it is allocated.
 */
#ifndef BATON_LINUX_WORK_QUEUES_H
#define BATON_LINUX_WORK_QUEUES_H

#include <linux/workqueue.h>

#include "../runtime.h"

bool baton_is_ordered(const struct workqueue_struct *queue);
void baton_forget_queue(const struct workqueue_struct *queue);

#endif
