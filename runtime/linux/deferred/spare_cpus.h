/* SPDX-License-Identifier: MIT OR GPL-2.0 */
#ifndef BATON_SPARE_CPUS_H
#define BATON_SPARE_CPUS_H

#include "../runtime.h"

/* A context may be stopped with interrupts off, so each that has begun needs a CPU to itself. */
struct baton_spare_cpu {
	/* Only the holder changes this. */
	bool taken;
	/* The runtime's task for items, and the context that it is to run next. */
	struct baton_thread runner;
	struct baton_context *next;
	/* A kernel thread that has moved here, and where it could run before. */
	struct baton_thread guest;
	struct cpumask guests_cpus;
};

extern struct baton_spare_cpu baton_spare_cpus[NR_CPUS];

static inline unsigned int baton_first_spare_cpu(void)
{
	return min_t(unsigned int, baton_thread_count, BATON_THREAD_CPUS);
}

#define for_each_spare_cpu(spare)                                                        \
	for (struct baton_spare_cpu *spare = baton_spare_cpus + baton_first_spare_cpu(); \
	     spare < baton_spare_cpus + nr_cpu_ids - 1; spare++)

/* There has to be room in the run. */
struct baton_spare_cpu *baton_take_spare_cpu(void);
void baton_return_spare_cpu(struct baton_spare_cpu *spare);

#endif
