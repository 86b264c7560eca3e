// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The executor for any number of tasks on any CPUs. A context waits as a runnable task that the BPF
 * scheduler does not dispatch, so it can be stopped only where it could call schedule().
 */
#include <linux/bpf.h>
#include <linux/sched/clock.h>
#include <linux/uaccess.h>

#include "../../bpf/dispatch.h"
#include "../internals/run_queues.h"
#include "../runtime.h"

#ifdef CONFIG_SCHED_CLASS_EXT

/* SCX_EXIT_ERROR_STALL, which some versions keep within one C file. */
#define EXIT_BY_WATCHDOG 1026

#ifndef BATON_HAS_RQ_BYPASSING
#define SCX_RQ_BYPASSING 0
#endif

static_assert(BATON_MAX_KERNEL_CONTEXTS < BATON_TICKETS);

static struct baton_dispatch *orders;

/* Guards what follows and `orders`. It is taken under run-queue locks, and in no lock's place. */
static arch_spinlock_t lock = __ARCH_SPIN_LOCK_UNLOCKED;
static struct task_struct *busy_task;

static void reschedule(struct irq_work *unused)
{
	set_tsk_need_resched(this_rq()->curr);
	set_preempt_need_resched();
}

static DEFINE_PER_CPU(struct irq_work, kicks) = IRQ_WORK_INIT_HARD(reschedule);

bool baton_has_scheduler(void)
{
	return orders;
}

long baton_attach_scheduler(unsigned int descriptor)
{
	struct bpf_map *map = orders ? ERR_PTR(-EBUSY) : bpf_map_get(descriptor);

	if (IS_ERR(map))
		return PTR_ERR(map);
	if (map->map_type != BPF_MAP_TYPE_ARRAY || map->value_size != sizeof(*orders)) {
		bpf_map_put(map);
		return -EINVAL;
	}

	orders = (void *)container_of(map, struct bpf_array, map)->value;
	return 0;
}

static unsigned long lock_orders(void)
{
	unsigned long flags;

	raw_local_irq_save(flags);
	arch_spin_lock(&lock);
	return flags;
}

/* Returns one more than the CPU that should look for the named task now, or 0. */
static unsigned int cpu_to_kick(void)
{
	if (!orders->named || busy_task)
		return 0;
	return READ_ONCE(orders->cpus[orders->named]) + 1;
}

static void unlock_orders(unsigned long flags, unsigned int kicked)
{
	arch_spin_unlock(&lock);
	if (kicked == raw_smp_processor_id() + 1)
		reschedule(NULL);
	else if (kicked)
		irq_work_queue_on(per_cpu_ptr(&kicks, kicked - 1), kicked - 1);
	raw_local_irq_restore(flags);
}

static void set_busy(struct task_struct *task)
{
	busy_task = task;
	WRITE_ONCE(orders->busy_cpu, task ? raw_smp_processor_id() + 1 : 0);
}

/* Names the holder. A task that has lost the baton leaves its CPU as soon as it can. */
static void publish(void)
{
	const unsigned long flags = lock_orders();
	const unsigned int holder = READ_ONCE(baton_the_run.holder);
	struct task_struct *task = this_rq()->curr;

	smp_store_mb(orders->named, holder < BATON_MAX_KERNEL_CONTEXTS ? holder + 1 : 0);
	if (task->scx.dsq_vtime && task->scx.dsq_vtime != orders->named) {
		task->scx.slice = 0;
		reschedule(NULL);
	}
	unlock_orders(flags, cpu_to_kick());
}

void baton_enlist(struct task_struct *task, const struct baton_context *context)
{
	unsigned long flags;

	if (!orders)
		return;

	flags = lock_orders();
	task->scx.dsq_vtime = context->id + 1;
	if (task == current && baton_holds(context)) {
		WRITE_ONCE(orders->named, context->id + 1);
		if (!busy_task && !(task->flags & PF_KTHREAD))
			set_busy(task);
	}
	unlock_orders(flags, 0);
}

void baton_discharge(struct task_struct *task)
{
	unsigned long flags;

	if (!orders)
		return;

	flags = lock_orders();
	task->scx.dsq_vtime = 0;
	if (busy_task == task)
		set_busy(NULL);
	unlock_orders(flags, 0);
}

static void check_control(const struct task_struct *task)
{
	const unsigned int exit_kind = READ_ONCE(orders->exit_kind);

	if (exit_kind == EXIT_BY_WATCHDOG)
		baton_lose_control(BATON_LOST_TO_WATCHDOG);
	else if (exit_kind || !scx_enabled() || (this_rq()->scx.flags & SCX_RQ_BYPASSING))
		baton_lose_control(BATON_LOST_SCHEDULER);
	else if (task->sched_class != &ext_sched_class)
		baton_lose_control(BATON_LOST_TO_POLICY);
}

void baton_follow_switch(struct task_struct *leaving, struct task_struct *coming)
{
	unsigned long flags;

	if (!orders || (READ_ONCE(busy_task) != leaving && !coming->scx.dsq_vtime))
		return;

	flags = lock_orders();
	set_busy(coming->scx.dsq_vtime ? coming : NULL);
	unlock_orders(flags, cpu_to_kick());

	if (coming->scx.dsq_vtime)
		check_control(coming);
}

/* A slice that ran out for nothing would put the return from a tick into the trace. */
void baton_renew_slice(void)
{
	if (orders && READ_ONCE(this_rq()->scx.local_dsq.nr))
		current->scx.slice = min_t(u64, current->scx.slice, TICK_NSEC);
	else if (orders)
		current->scx.slice = NSEC_PER_SEC;
}

static bool may_stop(struct baton_context *context)
{
	const struct baton_thread *thread = context->owner;

	return preemptible() && !rcu_preempt_depth() && task_is_running(current) &&
	       !thread->has_adopted;
}

static void park(struct baton_context *context)
{
	const unsigned long user_access = user_access_save();

	if (preemptible() && !rcu_preempt_depth() && task_is_running(current)) {
		check_control(current);
		current->scx.slice = 0;
		schedule();
	} else {
		baton_lose_control(BATON_LOST_UNYIELDING);
		cpu_relax();
	}
	user_access_restore(user_access);
}

/* A task that is not dispatched cannot take a free baton for itself. */
static void unpark(struct baton_context *context)
{
	if (!baton_hand_to(context))
		return;

	if (!context->owner)
		baton_assign_runner(context);
	publish();
}

static void idle(struct baton_run *run)
{
	baton_on_idle(run);
	publish();
}

static uint64_t now_ns(void)
{
	return sched_clock();
}

const struct baton_executor baton_sched_ext_executor = {
	.puts_off = true,
	.may_stop = may_stop,
	.park = park,
	.unpark = unpark,
	.now_ns = now_ns,
	.is_reading = baton_is_reading,
	.idle = idle,
	.deadlock = baton_on_deadlock,
};

#else

const struct baton_executor baton_sched_ext_executor;

bool baton_has_scheduler(void)
{
	return false;
}

long baton_attach_scheduler(unsigned int descriptor)
{
	return -EOPNOTSUPP;
}

void baton_enlist(struct task_struct *task, const struct baton_context *context)
{
}

void baton_discharge(struct task_struct *task)
{
}

void baton_renew_slice(void)
{
}

void baton_follow_switch(struct task_struct *leaving, struct task_struct *coming)
{
}

#endif
