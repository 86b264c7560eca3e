/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Alarms, POSIX timers and timerfds, in virtual time. For a timerfd the program gets an eventfd,
 * which reads in the same way, and the clock writes the number of expiries to it. The others send
 * their signal. A timer that counts CPU time is left to the kernel, which is a loss.
 */
#ifndef BATON_POSIX_TIMERS_H
#define BATON_POSIX_TIMERS_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/*
 * The first deadline of any timer, or NEVER. One that sends a single signal is often a watchdog,
 * and so counts as a time-out and not as a sleep.
 */
uint64_t baton_next_timer(bool *is_sleep);
void baton_fire_timers(struct thread *self);

/* For the thread of timer_thread.h. */
uint64_t baton_next_short_timer(void);
void baton_fire_short_timers(struct thread *self);

/* Each process keeps its own. It tells the others when one is due, and fires it on request. */
void baton_publish_timers(void);
void baton_fire_own_timers(struct thread *self);

/* After a fork, and after an exec. */
void baton_drop_inherited_timers(void);
void baton_inherit_alarm(void);

/* The descriptor is being closed. It need not be a timer's. */
void baton_forget_timerfd(int descriptor);

syscall_model baton_alarm;
syscall_model baton_interval_timer;
syscall_model baton_create_timer;
syscall_model baton_create_timerfd;
syscall_model baton_delete_timer;
/* For POSIX timers and timerfds alike. */
syscall_model baton_set_timer;
syscall_model baton_get_timer;

#pragma GCC visibility pop

#endif
