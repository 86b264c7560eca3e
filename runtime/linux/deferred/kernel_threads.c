// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * A kernel thread that a context wakes becomes a context for the rest of the run. It moves to a
 * spare CPU as it returns from its sleep, and is let go once the run is over and it sleeps again.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>
#include <linux/sched/task.h>

#include "spare_cpus.h"

#define PATIENCE_NS 200000000ull

static bool stirred;

static struct baton_spare_cpu *spare_of(struct baton_thread *guest)
{
	return container_of(guest, struct baton_spare_cpu, guest);
}

/* It may have said that it sleeps, and have yet to do so. */
static bool leaves_its_cpu(const struct task_struct *task)
{
	const u64 deadline = sched_clock() + PATIENCE_NS;

	while (READ_ONCE(task->on_cpu) && !task_is_running(task) && sched_clock() < deadline)
		cpu_relax();
	return !READ_ONCE(task->on_cpu);
}

/* One that is still on its CPU would not be seen to come back. One CPU is kept for items. */
static bool can_be_moved(const struct task_struct *task)
{
	return !(task->flags & PF_NO_SETAFFINITY) && baton_the_run.room > 1 && leaves_its_cpu(task);
}

/* Called with the task's pi_lock held. */
void baton_adopt(struct baton_thread *waker, struct task_struct *task)
{
	struct baton_context *parent = waker->context;
	struct baton_context *context;
	struct baton_thread *guest;

	if (baton_ignores_kernel_thread(task))
		return;

	baton_point(parent, BATON_QUEUE, 0, 0, 0, 0);
	context = can_be_moved(task)
			  ? baton_context_for(parent->last_point, BATON_LIMIT_OF_DEFERRED)
			  : NULL;
	if (!context) {
		baton_count_uncontrolled(kthread_func(task));
		return;
	}

	guest = &baton_take_spare_cpu()->guest;
	cpumask_copy(&spare_of(guest)->guests_cpus, &task->cpus_mask);
	guest->context = context;
	guest->muted = 1;
	guest->stage = BATON_STAGE_WOKEN;
	context->owner = guest;
	baton_defer(parent, context, BATON_KERNEL_THREAD, parent->last_point, 0,
		    (u64)kthread_func(task));
	smp_store_release(&guest->task, get_task_struct(task));
	waker->has_adopted = true;
}

static bool is_one_on_its_way(void)
{
	for_each_spare_cpu(spare)
	{
		const enum baton_stage stage = READ_ONCE(spare->guest.stage);

		if (stage == BATON_STAGE_WOKEN || stage == BATON_STAGE_CALLED)
			return true;
	}
	return false;
}

/* The move takes the thread's pi_lock, so no context may be stopped with that until it is over. */
void baton_await_arrivals(struct baton_thread *waker)
{
	const u64 deadline = sched_clock() + PATIENCE_NS;

	waker->has_adopted = false;
	baton_mute(waker);
	while (is_one_on_its_way() && sched_clock() < deadline)
		cpu_relax();
	baton_unmute(waker);
}

void baton_note_stir(void)
{
	stirred = true;
}

void baton_let_kernel_threads_settle(void)
{
	const u64 deadline = stirred ? sched_clock() + PATIENCE_NS : 0;

	stirred = false;
	while (deadline && !(idle_cpu(nr_cpu_ids - 1) && single_task_running()) &&
	       sched_clock() < deadline)
		usleep_range(100, 200);
}

/* Called whenever a function returns in a thread that was woken, until it can sleep. */
void baton_arrive(struct baton_thread *thread)
{
	if (preempt_count() || irqs_disabled() || this_cpu_read(baton_interrupts) ||
	    thread->muted != 1 || !task_is_running(current))
		return;

	preempt_disable();
	WRITE_ONCE(thread->stage, BATON_STAGE_CALLED);
	this_cpu_write(baton_running, NULL);
	preempt_enable();

	set_cpus_allowed_ptr(current, cpumask_of(spare_of(thread) - baton_spare_cpus));
	baton_take_control(thread);
	baton_unmute(thread);
}

void baton_kernel_thread_exits(struct baton_thread *thread)
{
	baton_mute(thread);
	baton_point(thread->context, BATON_END, 0, 0, 0, 0);
	baton_return_spare_cpu(spare_of(thread));

	/* It holds a reference of its own for as long as it runs. */
	put_task_struct(xchg(&thread->task, NULL));
	baton_end_control(thread);
}

static bool dismiss(struct baton_spare_cpu *spare)
{
	struct baton_thread *guest = &spare->guest;
	struct task_struct *task = guest->task;
	bool sleeps;

	raw_spin_lock_irq(&task->pi_lock);
	sleeps = READ_ONCE(guest->context->state) == BATON_BLOCKED;
	if (sleeps) {
		baton_discharge(task);
		WRITE_ONCE(guest->task, NULL);
		WRITE_ONCE(guest->context->state, BATON_FINISHED);
	}
	raw_spin_unlock_irq(&task->pi_lock);
	if (!sleeps)
		return false;

	set_cpus_allowed_ptr(task, &spare->guests_cpus);
	put_task_struct(task);
	baton_return_spare_cpu(spare);
	return true;
}

bool baton_dismiss_kernel_threads(void)
{
	for_each_spare_cpu(spare)
	{
		if (spare->guest.task && !dismiss(spare))
			return false;
	}
	return true;
}
