// SPDX-License-Identifier: MIT OR GPL-2.0
/* Marks where in the trace an error report began. The kernel panics after it, so the trace ends. */
#include <linux/bug.h>
#include <linux/kernel.h>

#include "../internals/kasan.h"
#include "../runtime.h"

static void begin_report(void)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread) {
		baton_mute(thread);
		baton_report(thread->context);
	}
}

/* KASAN excuses an access while its depth is raised, as the allocator does for its metadata. */
BATON_WRAP(bool, kasan_report, baton_kasan_address address, size_t size, bool write,
	   unsigned long ip)
{
	if (!current->kasan_depth)
		begin_report();
	return __real_kasan_report(address, size, write, ip);
}

BATON_WRAP(void, kasan_report_invalid_free, void *object, unsigned long ip,
	   enum kasan_report_type type)
{
	begin_report();
	__real_kasan_report_invalid_free(object, ip, type);
}

/* BUG() and WARN() trap into this. */
BATON_WRAP(enum bug_trap_type, report_bug, unsigned long address, struct pt_regs *registers)
{
	begin_report();
	return __real_report_bug(address, registers);
}

/* A WARN() with a message takes this way. */
BATON_WRAP_IF_PRESENT(enum bug_trap_type, report_bug_entry, struct bug_entry *bug,
		      struct pt_regs *registers)
{
	begin_report();
	return __real_report_bug_entry(bug, registers);
}

BATON_WRAP(void, oops_enter, void)
{
	begin_report();
	__real_oops_enter();
}
