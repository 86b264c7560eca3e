/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Moves the guest's clocks forward. A timer that a schedule fires early stands for a run in which
 * everything else was that late, so its callback has to find that its time has come. Jiffies, the
 * kernel's clocks and those of user space all jump together. Only sched_clock() does not, so the
 * runtime's own time-outs go by that.
 */
#ifndef BATON_LINUX_CLOCK_H
#define BATON_LINUX_CLOCK_H

#include "../runtime.h"

/* sched_clock() and all the jumps so far. Due times are by this. */
u64 baton_now_ns(void);

/* Makes it at least that time. A jump is no shorter than a tick. */
void baton_advance_clock_to(u64 time_ns);
/* If it cannot, the function above counts a loss instead. */
bool baton_can_advance_clock_to(u64 time_ns);

/* Has each CPU run the timers that jumps have made due. It would else wait for their real time. */
void baton_run_due_timers(void);
/* The same, but only once the jumps add up to seconds. For the time between two runs. */
void baton_catch_up_with_clock(void);

#endif
