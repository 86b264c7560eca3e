// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Thread N has CPU N - 1, the last CPU is for housekeeping, and those between are the runtime's. A
 * stopped context can hold its CPU with interrupts off, so nothing else may depend on one.
 */
#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "guest.h"

static bool pin(pid_t task, int number)
{
	cpu_set_t cpu;

	CPU_ZERO(&cpu);
	CPU_SET(number, &cpu);
	return sched_setaffinity(task, sizeof(cpu), &cpu) == 0;
}

int housekeeping_cpu(void)
{
	return (int)sysconf(_SC_NPROCESSORS_ONLN) - 1;
}

void move_to_cpu(int number)
{
	if (!pin(0, number))
		fail("move to another CPU");
}

void start_on_first_cpu(void)
{
	cpu_set_t all;

	move_to_cpu(0);
	memset(&all, 0xff, sizeof(all));
	if (sched_setaffinity(0, sizeof(all), &all))
		fail("let the program use every CPU");
}

/* Those that are bound to a CPU refuse. A new one starts beside kthreadd, and nothing moves it. */
static void move_kernel_threads(int cpu)
{
	DIR *processes = opendir("/proc");

	if (!processes)
		fail("list the kernel's threads");

	for (const struct dirent *entry; (entry = readdir(processes));) {
		const pid_t task = (pid_t)strtol(entry->d_name, NULL, 10);

		if (task > 1)
			pin(task, cpu);
	}
	closedir(processes);
}

void confine_housekeeping(void)
{
	const int last = housekeeping_cpu();
	char mask[16];

	move_kernel_threads(last);
	snprintf(mask, sizeof(mask), "%x", 1U << last);

	/* The kernel adds CPU 0 to what irqaffinity= says. */
	write_settings("/proc/irq/default_smp_affinity", mask);
	write_settings("/proc/irq/*/smp_affinity", mask);

	if (!write_setting("/sys/devices/virtual/workqueue/cpumask", mask))
		fail("confine the unbound work queues");
}
