/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The watcher is a kernel thread on the last CPU. It does what no context can do while all of them
 * sleep: it hands the baton to a timer that has come due, finds deadlocks and losses of control,
 * and applies a program's bounds. It wakes at a fixed interval, and when it is alerted.
 */
#ifndef BATON_LINUX_WATCHER_H
#define BATON_LINUX_WATCHER_H

#include "../runtime.h"

int baton_start_watcher(void);
void baton_set_watching(bool watching);
void baton_alert_watcher(void);

/* These two are the executors' idle() and deadlock(): see struct baton_executor. */
void baton_on_idle(struct baton_run *run);
void baton_on_deadlock(struct baton_context *holder);

/* Ends the run, and the VM's use. May be called with any lock held. */
void baton_lose_control(enum baton_stall cause);

bool baton_is_any_task(bool (*test)(struct task_struct *task));

/* Whether a context, a disk or some other task has something to do before any timer fires. */
bool baton_is_anything_at_work(void);

/* Whether anything but the test's own tasks may yet wake one of them. */
bool baton_has_work_left(bool with_far_timers);

#endif
