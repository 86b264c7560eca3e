// SPDX-License-Identifier: MIT OR GPL-2.0
#include "affinity.h"
#include "threads.h"

#include <sched.h>

static RUN_WIDE cpu_set_t usual_cpus;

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

void baton_inherit_affinity(struct thread *thread, const struct thread *creator,
			    const pthread_attr_t *attributes)
{
	cpu_set_t given;

	/* Attributes without an affinity give every CPU. */
	thread->has_own_affinity =
		creator->has_own_affinity ||
		(attributes && !pthread_attr_getaffinity_np(attributes, sizeof(given), &given) &&
		 CPU_COUNT(&given) < CPU_SETSIZE);
}

static struct thread *subject_of(struct thread *self, const struct syscall *call)
{
	return (pid_t)call->arguments[0] ? baton_thread_with_tid((pid_t)call->arguments[0]) : self;
}

long baton_set_affinity(struct thread *self, const struct syscall *call)
{
	struct thread *subject = subject_of(self, call);
	const long error = baton_perform(call);

	if (!error && subject)
		subject->has_own_affinity = true;
	return error;
}

long baton_get_affinity(struct thread *self, const struct syscall *call)
{
	const struct thread *subject = subject_of(self, call);
	const long size = baton_perform(call);

	if (size > 0 && subject && !subject->has_own_affinity)
		__builtin_memcpy((void *)call->arguments[2], &usual_cpus,
				 (size_t)size < sizeof(usual_cpus) ? (size_t)size
								   : sizeof(usual_cpus));
	return size;
}
