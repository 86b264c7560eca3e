/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * What the runtime tells the BPF scheduler. A task under test carries its ticket in scx.dsq_vtime,
 * which nothing else uses: one more than the id of its context. Any other task has 0 there.
 */
#ifndef BATON_DISPATCH_H
#define BATON_DISPATCH_H

#define BATON_TICKETS 256

/* All of the scheduler's .bss. The runtime writes it directly. */
struct baton_dispatch {
	/* The ticket of the one task under test that may run, or 0. */
	unsigned int named;
	/* One more than the CPU that a task under test is on, or 0. */
	unsigned int busy_cpu;

	/* The scheduler writes the rest: where each task waits, and why it was ejected, if it was.
	 */
	int cpus[BATON_TICKETS];
	unsigned int exit_kind;
};

#endif
