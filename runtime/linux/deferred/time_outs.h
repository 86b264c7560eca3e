/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Makes the time-out of a wait in the kernel a context. In wait_event_timeout(), for example, the
 * time-out can then be scheduled before or after the wake-up. schedule_timeout() arms its timer
 * within one file, where no wrapper reaches, so the whole function is replaced. So are
 * those that sleep on an hrtimer.
 */
#ifndef BATON_LINUX_TIME_OUTS_H
#define BATON_LINUX_TIME_OUTS_H

#include "../runtime.h"

/* At the start of a run. */
void baton_reset_time_outs(void);

#endif
