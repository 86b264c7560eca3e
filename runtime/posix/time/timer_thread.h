/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * A plan can only switch to a context, so a process with a short timer gets a thread that sleeps
 * until the timer is due, and then fires it. Where the timer arrives is then a choice, like the end
 * of any short sleep. The thread ends when no such timer is left.
 */
#ifndef BATON_POSIX_TIMER_THREAD_H
#define BATON_POSIX_TIMER_THREAD_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* After a short timer has been armed. This may be a point. Returns whether there is a thread. */
bool baton_need_timer_thread(struct thread *self);

/* After a timer has been armed or disarmed. */
void baton_alert_timer_thread(struct thread *self);

/* After a fork. */
void baton_forget_timer_thread(void);

#pragma GCC visibility pop

#endif
