/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Tracks the timers that the test has armed and that are left to the kernel, among them the
 * time-outs of its sleeps. While there is one, a run in which everybody sleeps may yet go on, and
 * is no deadlock. A timer is far if it is due later than the run is willing to wait.
 */
#ifndef BATON_LINUX_ARMED_TIMERS_H
#define BATON_LINUX_ARMED_TIMERS_H

#include "../runtime.h"

int baton_track_timers(void);
bool baton_has_armed_timers(bool with_far_ones);

/* The timer that is due first, or zeros. Far ones are left out. */
struct baton_timer_wait baton_next_armed_timer(void);

/* For how long a thread has been polling within one system call that a signal would end, or 0. */
u64 baton_time_spent_polling_ms(void);

/* Adds the timers that have not been counted yet to the run's findings. */
void baton_count_armed_timers(void);
void baton_forget_armed_timers(void);

#endif
