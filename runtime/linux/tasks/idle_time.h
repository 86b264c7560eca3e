/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Skips the time in which all of a test only waits. A syzkaller reproducer waits 45 ms for each
 * call that blocks, and another 100 at its end, which is longer than most of its runs compute.
 *
 * Other programs keep their real time, as they may take a time-out for a failure. The clocks jump
 * by whole ticks, so one could come while the kernel is still about to answer.
 */
#ifndef BATON_LINUX_IDLE_TIME_H
#define BATON_LINUX_IDLE_TIME_H

#include "../runtime.h"

/* When the first of the timers that are contexts is due, by baton_now_ns(), or else U64_MAX. */
u64 baton_next_timer_due_ns(void);

/* Moves the clocks on to that time, unless something could happen before it. */
bool baton_skip_to(u64 time_ns);

/* Whether no context of a reproducer runs, and one of its sleeps has a time-out. */
bool baton_has_idle_time(void);

/* For the watcher: skips to the reproducer's next timer or time-out. */
void baton_skip_idle_time(void);

/* Nothing is left to happen before a far sleep ends. Each call brings that nearer. */
void baton_pass_far_sleep(void);

/*
 * For each of the watcher's rounds. A generated program often leaves a device that no longer
 * answers, and closing that waits for seconds, until some time-out of the driver's. While it does,
 * the clocks go on in steps.
 */
void baton_hasten_tear_down(void);

#endif
