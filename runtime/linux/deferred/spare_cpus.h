/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Spare CPUs are those between the threads' CPUs and the last one. A deferred context borrows one
 * from its start to its end. Each has a runner, which is a kernel thread of the runtime's that runs
 * items (see items.h). A kernel thread under control uses the CPU in the runner's place.
 */
#ifndef BATON_SPARE_CPUS_H
#define BATON_SPARE_CPUS_H

#include "../executors/sched_ext.h"

/* A context may be stopped with interrupts off, so each that has begun needs a CPU to itself. */
struct baton_spare_cpu {
	/* Only the holder changes this. */
	bool taken;
	/* The runner, and the context that it is to run next. */
	struct baton_thread runner;
	struct baton_context *next;
	/* A kernel thread that has migrated here, and the affinity that it had before. */
	struct baton_thread kthread;
	struct cpumask saved_affinity;
};

/* Deferred work may take contexts only up to this count, which leaves room for tasks. */
#define BATON_LIMIT_OF_DEFERRED (baton_uses_sched_ext() ? 192 : 128)

extern struct baton_spare_cpu baton_spare_cpus[NR_CPUS];

static inline unsigned int baton_first_spare_cpu(void)
{
	return min_t(unsigned int, baton_thread_count, BATON_THREAD_CPUS);
}

#define for_each_spare_cpu(spare)                                                        \
	for (struct baton_spare_cpu *spare = baton_spare_cpus + baton_first_spare_cpu(); \
	     spare < baton_spare_cpus + nr_cpu_ids - 1; spare++)

/* The run's `room` must not be 0. */
struct baton_spare_cpu *baton_take_spare_cpu(void);
void baton_return_spare_cpu(struct baton_spare_cpu *spare);

int baton_start_runners(void);
unsigned int baton_spare_cpu_count(void);

/* Gives a pending context a CPU. May be called with any lock held. */
void baton_assign_runner(struct baton_context *context);

/* The runner, or the kernel thread under control, that is this task. */
struct baton_thread *baton_spare_thread_of(const struct task_struct *task);

bool baton_is_stopped_with_interrupts_off(const struct baton_thread *except);

#endif
