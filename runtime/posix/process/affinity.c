// SPDX-License-Identifier: MIT OR GPL-2.0
#include "affinity.h"

#include <sched.h>

static cpu_set_t usual_cpus;

void baton_save_affinity(void)
{
	sched_getaffinity(0, sizeof(usual_cpus), &usual_cpus);
}

void baton_pin_to_one_cpu(void)
{
	const int cpu = sched_getcpu();
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

void baton_restore_affinity(void)
{
	sched_setaffinity(0, sizeof(usual_cpus), &usual_cpus);
}

long baton_get_affinity(struct thread *self __attribute__((unused)), const struct syscall *call)
{
	const long size = baton_perform(call);

	if (size > 0)
		__builtin_memcpy((void *)call->arguments[2], &usual_cpus,
				 (size_t)size < sizeof(usual_cpus) ? (size_t)size
								   : sizeof(usual_cpus));
	return size;
}
