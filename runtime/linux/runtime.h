/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The runtime inside Linux. It makes contexts of the test's threads and of the work that they
 * defer, and reports their accesses, calls and lock operations to the core as points.
 *
 * Its folders:
 *  - hooks/: how the kernel's events get here: compiler hooks, wrappers and tracepoints.
 *  - executors/: the two ways in which a context waits for the baton.
 *  - tasks/: the test's threads, the tasks that they start, and the start and end of a run.
 *  - deferred/: work items, timers, RCU callbacks, tasklets and kernel threads.
 *  - devices/: registers, interrupts, disk requests, and the binding of drivers.
 *  - control/: start-up, the guest's calls, the channel to the host, and the watcher.
 *  - compat/: all that differs between versions of Linux.
 *  - internals/: the kernel's private headers.
 *  - include/: headers that add to the kernel's own, so that its barriers are seen.
 *  - kbuild/ and configs/: how the runtime gets into a kernel's build, and that kernel's config.
 *
 * frames.h, owner.h and slab_hook.h are included ahead of the kernel's own files. A change to one
 * of them, or to its path, recompiles those files.
 *
 * Its rules:
 *  - It is not instrumented. Before it calls kernel code that is, it mutes the thread, which turns
 *    that thread's hooks off.
 *  - It changes no kernel C file. It hooks in through the compiler (kbuild/instrument.mk), through
 *    tracepoints, and by defining __wrap_NAME, which the linker puts in the place of NAME.
 *  - A thread is stopped before KASAN checks its access, or a free in between would go unseen.
 *  - Only the scheduler's tracepoints move a context between blocked and ready.
 *  - Nothing is recorded, and nobody is stopped, in a real interrupt or under a run-queue lock.
 *  - Threads have the first CPUs, and what is not controlled has the last, if it can be moved. Each
 *    of the spare ones between them runs one deferred context at a time. Only work that is bound
 *    to a CPU shares it with another context.
 *  - A VM has one executor for good: sched_ext if its BPF scheduler is loaded, and else spin.
 *
 * This file has the thread, and what nearly every hook needs. Each mechanism has a header of its
 * own, which starts with an overview.
 */
#ifndef BATON_RUNTIME_H
#define BATON_RUNTIME_H

#include <asm/pgtable_types.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "../core/deferred.h"
#include "compat/compat.h"
#include "mailbox.h"
#include "wrap.h"

/*
 * A loop that waits for another CPU gets at least this long. Under KVM, the core's count of
 * accesses runs out within one time slice of the host, for which that CPU may not be running at
 * all.
 */
#define BATON_OUTSIDE_WAIT_NS (30 * NSEC_PER_MSEC)

/* How long the runtime waits for a step of the kernel's that takes microseconds on real CPUs. */
#define BATON_MAX_WAIT_NS (200 * NSEC_PER_MSEC)

/* The last access that instrumented assembly has reported: see is_duplicate() in hooks/access.c. */
struct baton_announcement {
	unsigned long address;
	unsigned long pc;
	bool write;
};

/* An access whose memory holds an old value for the moment: see hooks/reordering.h. */
struct baton_reordering {
	/* NULL while there is none. */
	struct baton_record *access;
	struct baton_record *missed;
	u64 latest;
};

enum baton_stage {
	BATON_STAGE_IDLE,
	/* A run has begun, and the thread has not noticed yet. */
	BATON_STAGE_STARTING,
	/* A kernel thread that the test has woken, and that has yet to move to a spare CPU. */
	BATON_STAGE_WOKEN,
	/* In its test function, in an uncontrolled run and in a controlled one. */
	BATON_STAGE_UNCONTROLLED,
	BATON_STAGE_CONTROLLED,
};

/* The time-out of a thread's sleep. */
struct baton_sleep {
	/* NULL while there is none. */
	struct hrtimer *timer;
	/* Its end in the time that orders the sleeps, and by baton_now_ns(). */
	u64 deadline;
	u64 due_ns;
	u64 number;
	u64 yields_seen;
	bool is_far;
};

/* A value, and how many times in a row it has come again. */
struct baton_repetition {
	u64 value;
	unsigned int count;
};

/* A task that runs a context: one of the test's, or one on a spare CPU. */
struct baton_thread {
	/* While this is not 0, the thread's hooks do nothing. */
	unsigned int muted;
	unsigned int run_queue_locks;
	/* HARDIRQ_OFFSET while it acts as a hard interrupt, and else 0. */
	unsigned int irq_level;
	/* While it wakes a task it is muted, until it releases this lock of that task's. */
	const void *waking_lock;
	enum baton_stage stage;
	bool stopped_with_interrupts_off;
	bool has_issued_io;
	/* It has woken a kernel thread, and has yet to wait for that to reach its CPU. */
	bool has_woken_kthread;
	/* It has slept, and has not had the baton since. */
	bool has_slept;
	bool is_in_slab_allocator;
	/* It is in a sleep whose time-out is left to the kernel. */
	bool sleeps_in_real_time;
	/* It runs on another's stack, and so masks at least so many levels of that CPU's. */
	unsigned int least_masked;
	/* The context that it is to run on its own stack, while it is stopped. */
	struct baton_context *guest;
	/* The CPU that it has halted, plus one. */
	unsigned int halted_cpu;
	unsigned int parks;

	struct task_struct *task;
	struct irq_work wake_up;
	u64 start_ns;

	struct baton_announcement announcement;
	/* The flags for its next atomic operation, and the point of its last: see hooks/barriers.h.
	 */
	unsigned int next_order;
	u64 last_update;
	struct baton_reordering reordering;

	/* What has been repeating, as signs of a busy-wait: see executors/polling.h. */
	struct baton_repetition user_ticks;
	struct baton_repetition registers;
	struct baton_repetition syscalls;

	/* When its system call began, and that call's function if a BATON_CALL is due there. */
	u64 syscall_ns;
	const void *calling;
	struct baton_sleep sleep;
	/* When that call first and last began an interruptible sleep on a timer, or 0. */
	u64 first_pause_ms;
	u64 last_pause_ms;

	struct baton_context *context;
};

extern struct baton_mailbox *baton_mailbox;
extern struct baton_thread baton_threads[BATON_MAX_THREADS];
extern unsigned int baton_thread_count;
extern struct baton_run baton_the_run;
extern struct baton_program baton_program;

/* Adds one to a counter of struct baton_findings, and returns its old value. */
#define baton_count(finding) \
	__atomic_fetch_add(&baton_mailbox->findings.finding, 1, __ATOMIC_RELAXED)

/* Notes the loss that this function will run outside Baton's control. */
static inline void baton_count_uncontrolled(const void *function)
{
	baton_count(uncontrolled_work);
	WRITE_ONCE(baton_mailbox->findings.uncontrolled_function, (u64)function);
}

/* All loadable modules are the user's choice, so their code is taken to be under test. */
static __always_inline bool baton_is_in_module(const void *function)
{
	return (unsigned long)function >= MODULES_VADDR;
}

#define for_each_thread_slot(thread)                      \
	for (struct baton_thread *thread = baton_threads; \
	     thread < baton_threads + READ_ONCE(baton_thread_count); thread++)

/* The thread under control that is on this CPU, if any. */
DECLARE_PER_CPU(struct baton_thread *, baton_running);
/* How deep the CPU is in interrupts, with the softirqs at their ends. */
DECLARE_PER_CPU(int, baton_interrupts);

/* Whether this CPU is in a softirq that the tick does not raise, such as that for packets. */
DECLARE_PER_CPU(bool, baton_in_device_softirq);

/* Whether this CPU's interrupt is a disk's answer: see devices/block_io.h. */
DECLARE_PER_CPU(bool, baton_in_disk_interrupt);

static inline bool baton_is_any_cpu_interrupted(void)
{
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (READ_ONCE(per_cpu(baton_interrupts, cpu)))
			return true;
	}
	return false;
}

void baton_end_reordering(struct baton_thread *thread);

/* Each event of a thread's begins with this, so its last access is over by then. */
static __always_inline void baton_mute(struct baton_thread *thread)
{
	thread->muted++;
	barrier();
	if (unlikely(thread->reordering.access))
		baton_end_reordering(thread);
}

static __always_inline void baton_unmute(struct baton_thread *thread)
{
	barrier();
	thread->muted--;
}

/* Mutes the thread under control on this CPU, if there is one, until baton_end_mute(). */
static __always_inline struct baton_thread *baton_begin_mute(void)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread)
		baton_mute(thread);
	return thread;
}

static __always_inline void baton_end_mute(struct baton_thread *thread)
{
	if (thread)
		baton_unmute(thread);
}

DECLARE_PER_CPU(unsigned int, lockdep_recursion);

/* Whether this CPU is inside lockdep, which holds a lock that every other CPU needs. */
static __always_inline bool baton_in_lockdep(void)
{
	return IS_ENABLED(CONFIG_LOCKDEP) && this_cpu_read(lockdep_recursion);
}

/* The thread whose event this is, or NULL if the event is to be ignored. */
static __always_inline struct baton_thread *baton_traced(void)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (likely(!thread) || thread->muted || thread->run_queue_locks || baton_in_lockdep())
		return NULL;
	return (preempt_count() & (NMI_MASK | HARDIRQ_MASK)) == thread->irq_level ? thread : NULL;
}

/* Calls a function of the core for the thread's context, with the thread muted. */
#define baton_call_core(thread, function, ...)              \
	do {                                                \
		baton_mute(thread);                         \
		function((thread)->context, ##__VA_ARGS__); \
		baton_unmute(thread);                       \
	} while (0)

#endif
