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

static int tell_usual_cpus(int result, size_t size, cpu_set_t *cpus)
{
	if (!result && baton_self)
		__builtin_memcpy(cpus, &usual_cpus, size < sizeof(*cpus) ? size : sizeof(*cpus));
	return result;
}

INTERPOSE int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cpus)
{
	return tell_usual_cpus(REAL(sched_getaffinity)(pid, size, cpus), size, cpus);
}

INTERPOSE int pthread_getaffinity_np(pthread_t handle, size_t size, cpu_set_t *cpus)
{
	return tell_usual_cpus(REAL(pthread_getaffinity_np)(handle, size, cpus), size, cpus);
}
