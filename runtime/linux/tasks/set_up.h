/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * A program whose runs begin where it starts its first thread.
 *
 * Until then its processes run untraced, and belong to no run. The one that is about to start a
 * thread waits, and becomes the root of the next run. The others are *supervisors*: each is held at
 * its next system call until that run is over, so none of them times the root out.
 *
 * A syzkaller reproducer forks a new process for each lap of its loop, so one set-up serves many
 * runs. It may also fork several identical copies of all that. Its supervisors are held whenever
 * they have a child, which leaves one copy. Any other program is launched anew for each run.
 */
#ifndef BATON_LINUX_SET_UP_H
#define BATON_LINUX_SET_UP_H

#include "../runtime.h"

/* For BATON_CALL_LAUNCH and BATON_CALL_AWAIT_THREAD. */
long baton_launch_program(void);
long baton_await_thread(void);

/* The run has been started, so the process that waits for it may go on. */
void baton_admit_root(void);

/* After the run: the namespaces that only its tasks were in are torn down now, untraced. */
void baton_release_namespaces(void);

bool baton_is_supervisor(const struct task_struct *task);

/*
 * Whether the current task has a virtual Bluetooth controller open. A reproducer's sandbox opens
 * one, and starts a thread that answers for it until it is up. That thread is part of the set-up.
 */
bool baton_has_vhci_open(void);

/* These are called for tasks that belong to no run. */
void baton_note_spawn_in_set_up(struct task_struct *child);
void baton_note_syscall_in_set_up(struct pt_regs *registers, long number);
void baton_note_exit_in_set_up(void);

#endif
