/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The time-outs of nanosleep(), futexes and poll(). A task that Baton holds back or slows down must
 * not make another's time-out fire. So a time-out fires only when it is due and nobody else can
 * run, and time-outs fire in the order that they would have had if running took no time.
 *
 * A sleep is far if it lasts `far_ms` or more, like the sleep(1000) of a program that waits for
 * ever. The run does not wait that out: bounds.c ends it when nothing else is left to happen.
 */
#ifndef BATON_LINUX_SLEEPS_H
#define BATON_LINUX_SLEEPS_H

#include <linux/hrtimer.h>

#include "../runtime.h"

void baton_reset_sleeps(void);

/* The thread arms the time-out of its sleep. Returns false if the sleep is far. */
bool baton_note_sleep(struct baton_thread *thread, struct hrtimer *timer, enum hrtimer_mode mode);
void baton_forget_sleep(struct baton_thread *thread, const void *timer);

bool baton_has_sleeps(bool far);
bool baton_is_followed_sleep(const void *timer);

/* When the next of the far sleeps, or of the others, ends by baton_now_ns(). 0 if there is none. */
u64 baton_next_sleep_due_ns(bool far);
/* Ends that sleep, whether it is due or not. */
void baton_end_next_sleep(bool far);

#endif
