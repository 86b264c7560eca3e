// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Marks where in the trace a report of lockdep began. The kernel lives on after one, so the thread
 * stays under control. The host finds the report on the console, and runs nothing more in that VM.
 */
#include <linux/debug_locks.h>
#include <linux/init.h>
#include <linux/lockdep.h>

#include "../deferred/items.h"

static void mark_report(void)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread)
		baton_call_core(thread, baton_report);
}

/* Lockdep turns itself off as it begins a report. The result says whether it was still on. */
BATON_WRAP(int, debug_locks_off, void)
{
	struct baton_thread *thread = baton_begin_mute();
	const int was_on = __real_debug_locks_off();

	baton_end_mute(thread);
	if (was_on)
		mark_report();
	return was_on;
}

BATON_WRAP(void, lockdep_rcu_suspicious, const char *file, const int line, const char *message)
{
	struct baton_thread *thread = baton_begin_mute();

	mark_report();
	__real_lockdep_rcu_suspicious(file, line, message);
	baton_end_mute(thread);
}

/* Some reports are printed after lockdep has stopped counting itself as running. */
BATON_WRAP(void, dump_stack, void)
{
	struct baton_thread *thread = baton_begin_mute();

	__real_dump_stack();
	baton_end_mute(thread);
}

/* The user's kernel lacks this lock, so no order that goes through it may be reported. */
static int __init exempt_own_lock(void)
{
	lockdep_set_novalidate_class(&baton_items_lock);
	return 0;
}
early_initcall(exempt_own_lock);
