/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Interrupts system calls that would never return, if the host asks for that. The fuzzer's programs
 * often read from a pipe that nobody writes to. Such a call gets a signal, and fails with EINTR. So
 * does a call that runs on and on, as when it copies a file onto its own end or polls with short
 * sleeps. What no signal ends is still a deadlock or a hang.
 */
#ifndef BATON_LINUX_INTERRUPTIONS_H
#define BATON_LINUX_INTERRUPTIONS_H

#include "../runtime.h"

/* A sleep is interrupted after this long even if the kernel has timers, as one may be periodic. */
#define BATON_LONGEST_SLEEP_MS 50

/* The task leaves its CPU to sleep. */
void baton_note_sleeper(const struct task_struct *task);

/* For the watcher. Returns whether it should call again soon. */
bool baton_interrupt_sleep(void);

#endif
