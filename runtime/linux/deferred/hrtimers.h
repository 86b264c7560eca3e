/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Makes items of high-resolution timers: see items.h. A timer that is held back is marked as
 * enqueued, but is in no queue. While its callback runs, it is on a clock base of the runtime's,
 * where the kernel's own tests for a running callback find it.
 */
#ifndef BATON_LINUX_HRTIMERS_H
#define BATON_LINUX_HRTIMERS_H

#include <linux/hrtimer.h>

#include "items.h"

/* The item for a timer that has been taken from the kernel, which now looks enqueued again. */
struct baton_item baton_item_of_hrtimer(struct hrtimer *timer, u64 delay_ns, unsigned int bound_to);

/* hrtimer_start_expires() and hrtimer_cancel(), as points at `pc`. */
void baton_start_hrtimer(struct hrtimer *timer, enum hrtimer_mode mode, unsigned long pc);
void baton_cancel_hrtimer(struct hrtimer *timer, unsigned long pc);

#endif
