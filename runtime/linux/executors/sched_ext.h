/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The sched_ext executor, for any number of tasks on any CPUs. A context without the baton is a
 * runnable task that the BPF scheduler (bpf/scheduler.c) does not dispatch. So it can be stopped
 * only where it could call schedule(). The two sides share a struct baton_dispatch.
 *
 * The functions after baton_uses_sched_ext() do nothing unless that scheduler is loaded.
 */
#ifndef BATON_LINUX_SCHED_EXT_H
#define BATON_LINUX_SCHED_EXT_H

#include "../runtime.h"

extern const struct baton_executor baton_sched_ext_executor;

/* `descriptor` is that of the map which holds the BPF scheduler's .bss. */
long baton_attach_scheduler(unsigned int descriptor);
bool baton_uses_sched_ext(void);

/* Between these two calls, the task runs only while its context has the baton. */
void baton_sched_ext_add_task(struct task_struct *task, const struct baton_context *context);
void baton_sched_ext_remove_task(struct task_struct *task);

/* Called in the holder's tick. The holder keeps its CPU unless another task waits for that. */
void baton_renew_slice(void);

/* Called at every context switch. */
void baton_follow_switch(struct task_struct *leaving, struct task_struct *coming);

#endif
