// SPDX-License-Identifier: MIT OR GPL-2.0
/* Marks where in the trace an error report began. The kernel panics after it, so the trace ends. */
#include <linux/bug.h>
#include <linux/kernel.h>
#include <linux/sched/clock.h>

#include "../internals/kasan.h"
#include "../runtime.h"

/* Far longer than a report takes, after which the kernel panics. */
#define LONGEST_REPORT_NS (10ull * NSEC_PER_SEC)

/* The lines of two reports would mix, and give the kind of one with the function of the other. */
static void await_report_of_other_cpu(void)
{
	static int first_cpu = -1;
	static u64 deadline_ns;
	const int cpu = raw_smp_processor_id();
	const int first = cmpxchg(&first_cpu, -1, cpu);

	cmpxchg64(&deadline_ns, 0, sched_clock() + LONGEST_REPORT_NS);
	while (first >= 0 && first != cpu && sched_clock() < READ_ONCE(deadline_ns))
		cpu_relax();
}

static void begin_report(void)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread) {
		baton_mute(thread);
		baton_report(thread->context);
	}
	await_report_of_other_cpu();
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
