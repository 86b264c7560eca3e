// SPDX-License-Identifier: MIT OR GPL-2.0
#include "spin.h"

#include <asm/processor.h>
#include <linux/panic.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/smp.h>
#include <linux/uaccess.h>
#include <trace/events/ipi.h>

#include "../control/clock.h"
#include "../control/watcher.h"
#include "../deferred/levels.h"
#include "../deferred/readers.h"
#include "../deferred/runners.h"
#include "../hooks/locks.h"

/* Waking a halted CPU costs an interrupt, but one that spins takes a host core from the holder. */
#define SPINS_BEFORE_HALT 200

/* Between runs a thread stays on its CPU for this long, since the next run usually follows. */
#define LINGER_NS (NSEC_PER_SEC / 10)

static void pause_until(struct baton_thread *thread, bool (*done)(struct baton_thread *thread))
{
	if (irqs_disabled() || thread->parks++ < SPINS_BEFORE_HALT) {
		cpu_relax();
		return;
	}

	local_irq_disable();
	smp_store_mb(thread->halted_cpu, raw_smp_processor_id() + 1);
	if (done(thread))
		local_irq_enable();
	else
		safe_halt();
	WRITE_ONCE(thread->halted_cpu, 0);
}

void baton_end_halt(struct baton_thread *thread)
{
	unsigned int halted_cpu;

	/* Pairs with the barrier in pause_until(). */
	smp_mb();
	halted_cpu = READ_ONCE(thread->halted_cpu);
	if (halted_cpu)
		smp_send_reschedule(halted_cpu - 1);
}

static struct baton_thread *thread_of(struct baton_context *context)
{
	return context->owner;
}

static bool may_go_on(struct baton_thread *thread)
{
	return !baton_should_park(thread->context) || smp_load_acquire(&thread->guest);
}

/* Lets another task have this CPU, without a change to the state of this one. */
static void make_way(const struct baton_thread *thread)
{
	/* A woken thread comes to wait at the end of schedule(), where nothing forbids that. */
	const bool is_in_scheduler = thread->has_slept && preempt_count() == 1;

	if (is_in_scheduler)
		preempt_enable_no_resched();
	if (preemptible() && task_is_running(current) && !rcu_preempt_depth())
		yield();
	else if (need_resched())
		preempt_schedule();
	if (is_in_scheduler)
		preempt_disable();
}

static void park(struct baton_context *context)
{
	struct baton_thread *thread = thread_of(context);
	const unsigned long user_access = user_access_save();

	/* A panic stops the other CPUs by an interrupt, and would wait seconds for this one. */
	if (irqs_disabled() && atomic_read(&panic_cpu) != PANIC_CPU_INVALID)
		stop_this_cpu(NULL);

	if (context->run->shares_cpus && !single_task_running())
		make_way(thread);
	if (smp_load_acquire(&thread->guest))
		baton_run_guest(thread);
	else
		pause_until(thread, may_go_on);
	user_access_restore(user_access);
}

static void before_pass(struct baton_context *holder)
{
	struct baton_thread *thread = thread_of(holder);

	thread->parks = 0;
	thread->has_slept = false;
	WRITE_ONCE(thread->stopped_with_interrupts_off,
		   irqs_disabled() && !thread->run_queue_locks && !this_cpu_read(baton_interrupts));
}

static void unpark(struct baton_context *context)
{
	if (context->owner)
		baton_end_halt(thread_of(context));
	else
		baton_assign_runner(context);
}

/* A waker still holds a lock that the woken kernel thread needs to migrate. */
static bool may_stop(struct baton_context *context)
{
	return !thread_of(context)->has_woken_kthread;
}

const struct baton_executor baton_spin_executor = {
	.may_stop = may_stop,
	.park = park,
	.unpark = unpark,
	.before_pass = before_pass,
	.wake_early = baton_wake_lock_waiter,
	.now_ns = baton_now_ns,
	.outside_wait_ns = BATON_OUTSIDE_WAIT_NS,
	.is_reading = baton_is_reading,
	.masked_levels = baton_masked_levels,
	.idle = baton_on_idle,
	.deadlock = baton_on_deadlock,
};

bool baton_wait_until(struct baton_thread *thread, bool (*done)(struct baton_thread *thread))
{
	const u64 sleep_after = sched_clock() + LINGER_NS;

	thread->parks = 0;
	while (!done(thread)) {
		if (signal_pending(current))
			return false;

		if (sched_clock() < sleep_after && single_task_running()) {
			pause_until(thread, done);
			continue;
		}

		set_current_state(TASK_INTERRUPTIBLE);
		if (!done(thread))
			schedule();
		__set_current_state(TASK_RUNNING);
	}
	return true;
}

static void baton_wake_task(struct irq_work *work)
{
	struct task_struct *task =
		READ_ONCE(container_of(work, struct baton_thread, wake_up)->task);

	if (task)
		wake_up_process(task);
}

void baton_init_wake_up(struct baton_thread *thread)
{
	thread->wake_up = IRQ_WORK_INIT_HARD(baton_wake_task);
}

void baton_wake_thread(struct baton_thread *thread)
{
	struct task_struct *task = READ_ONCE(thread->task);

	baton_end_halt(thread);
	if (!task || READ_ONCE(task->__state) != TASK_INTERRUPTIBLE)
		return;

	/* The caller may hold a run-queue lock, and its own CPU may not take an interrupt soon. */
	if (irqs_disabled())
		irq_work_queue_on(&thread->wake_up, task_cpu(task));
	else
		baton_wake_task(&thread->wake_up);
}
