/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Deferred work from before a run, and what a run leaves behind.
 *
 * What the test's set-up queues or arms is kept (see items.h), and becomes a context as the run
 * starts. If the set-up waits and nothing else is going on, it may be waiting for that work, so the
 * watcher gives it to the kernel.
 *
 * Timers that the kernel has at that start are taken from it. They are those of such a set-up, of a
 * module's init or of the script, and the time-outs of drivers' kernel threads that poll. One that
 * was there before the test is *background*: after a run its next period is kept, so that every run
 * finds it pending.
 *
 * Once the test has closed its files, the timers that it has left are fired. A failure in one then
 * belongs to the run that prepared it.
 */
#ifndef BATON_LINUX_BACKGROUND_H
#define BATON_LINUX_BACKGROUND_H

#include "../runtime.h"

/* A process outside a run has woken a kernel thread or queued work. */
void baton_note_early_wake_up(void);

/* Before a run: waits for those to go idle, and takes the timers over if the run is controlled. */
void baton_collect_background(bool is_controlled);

/* The kept items have become contexts. */
void baton_note_start_of_run(void);

/* For the watcher. Returns whether to call it again soon. */
bool baton_release_awaited_items(void);

/* The task is leaving its CPU to sleep. Called under a run-queue lock. */
void baton_watch_for_waits(const struct task_struct *task);

/* At the end of a run: the kernel gets all kept items but the background ones. */
void baton_release_items_of_test(void);

/* After the test's files are closed. */
void baton_finish_leftovers(void);

#endif
