// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * SRCU, where each srcu_struct is a domain with grace periods of its own: see rcu.h. The core is
 * told of the sections that contexts are in. The domain's own counters have all its readers, so any
 * that they show beyond those are outside the run.
 */
#include <linux/bottom_half.h>
#include <linux/sched/clock.h>
#include <linux/srcu.h>

#include "rcu.h"

typeof(call_srcu) __real_call_srcu;
typeof(synchronize_srcu_expedited) __real_synchronize_srcu_expedited;

BATON_WRAP(int, __srcu_read_lock, struct srcu_struct *domain)
{
	struct baton_thread *thread = baton_traced();
	int index;

	if (!thread)
		return __real___srcu_read_lock(domain);

	baton_mute(thread);
	baton_note(thread->context, BATON_RCU_LOCK, 0, _RET_IP_, (u64)domain, 0);
	baton_touch(thread, domain, false, _RET_IP_);
	index = __real___srcu_read_lock(domain);
	baton_enter_section(thread->context, (u64)domain);
	baton_unmute(thread);
	return index;
}

BATON_WRAP(void, __srcu_read_unlock, struct srcu_struct *domain, int index)
{
	struct baton_thread *thread = baton_traced();

	if (!thread) {
		__real___srcu_read_unlock(domain, index);
		return;
	}

	baton_mute(thread);
	baton_note(thread->context, BATON_RCU_UNLOCK, 0, _RET_IP_, (u64)domain, 0);
	baton_touch(thread, domain, false, _RET_IP_);
	__real___srcu_read_unlock(domain, index);
	baton_leave_section(thread->context, (u64)domain);
	baton_unmute(thread);
}

/* Exits are read first, so that a reader who comes and goes meanwhile cannot hide another. */
static long count_readers(const struct srcu_struct *domain)
{
	unsigned long count = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu) count -= baton_srcu_unlocks(per_cpu_ptr(domain->sda, cpu));
	smp_mb();
	for_each_possible_cpu(cpu) count += baton_srcu_locks(per_cpu_ptr(domain->sda, cpu));
	return count;
}

/* If a reader outside the run stays, the kernel's own SRCU is asked. */
static void await_other_readers(struct srcu_struct *domain)
{
	const u64 deadline = sched_clock() + BATON_MAX_WAIT_NS;
	long ours = 0;

	for (unsigned int id = 0; id < baton_the_run.context_count; id++)
		ours += baton_count_sections(baton_the_run.contexts[id], (u64)domain);

	smp_mb();
	while (count_readers(domain) > ours) {
		if (sched_clock() > deadline) {
			baton_count_uncontrolled(__real_synchronize_srcu_expedited);
			__real_synchronize_srcu_expedited(domain);
			break;
		}
		cpu_relax();
	}
	smp_mb();
}

static bool prepare(struct baton_thread *thread, struct baton_item *item)
{
	await_other_readers(item->queue);
	return true;
}

/* The kernel runs these in a work item, with softirqs masked. */
static void run(struct baton_thread *thread, struct baton_item *item)
{
	local_bh_disable();
	baton_unmute(thread);
	((rcu_callback_t)item->function)(item->object);
	baton_mute(thread);
	local_bh_enable();
}

static void release(struct baton_item *item)
{
	__real_call_srcu(item->queue, item->object, item->function);
}

static const struct baton_item_type callback_type = {
	.kind = BATON_RCU_CALLBACK,
	.size = 1,
	.may_sleep = true,
	.prepare = prepare,
	.run = run,
	.release = release,
};

BATON_WRAP(void, call_srcu, struct srcu_struct *domain, struct rcu_head *head,
	   rcu_callback_t function)
{
	struct baton_thread *thread = baton_begin_operation(BATON_QUEUE, head, _RET_IP_);

	if (!baton_hold_callback(thread,
				 &(struct baton_item){.type = &callback_type,
						      .object = head,
						      .function = function,
						      .delay_ns = BATON_NO_DELAY,
						      .queue = domain},
				 _RET_IP_))
		__real_call_srcu(domain, head, function);
	baton_end_mute(thread);
}

static bool is_of_domain(const struct baton_item *item, const void *domain)
{
	return item->type == &callback_type && item->queue == domain;
}

static void mark_ready(struct baton_item *item)
{
	item->is_ready = true;
}

/* A caller that is a reader itself gets the real function, and hangs as it would without Baton. */
static void synchronize(void (*real)(struct srcu_struct *), struct srcu_struct *domain,
			unsigned long pc)
{
	struct baton_thread *thread = baton_traced();

	if (!thread || baton_count_sections(thread->context, (u64)domain)) {
		if (!thread && baton_must_intercept(domain)) {
			baton_visit_items(is_of_domain, domain, mark_ready);
			baton_release_kept(is_of_domain, domain);
		}
		real(domain);
		return;
	}

	baton_mute(thread);
	might_sleep();
	baton_point(thread->context, BATON_FLUSH, 0, pc, BATON_GRACE_PERIOD, 0);
	baton_touch(thread, domain, false, pc);
	baton_visit_items(is_of_domain, domain, mark_ready);
	baton_await_grace_period(thread->context, (u64)domain);

	/* The domain may have been freed during the wait. */
	baton_touch(thread, domain, false, pc);
	await_other_readers(domain);
	baton_unmute(thread);
}

BATON_WRAP(void, synchronize_srcu, struct srcu_struct *domain)
{
	synchronize(__real_synchronize_srcu, domain, _RET_IP_);
}

BATON_WRAP(void, synchronize_srcu_expedited, struct srcu_struct *domain)
{
	synchronize(__real_synchronize_srcu_expedited, domain, _RET_IP_);
}

BATON_WRAP(void, srcu_barrier, struct srcu_struct *domain)
{
	struct baton_thread *thread = baton_await_callbacks(is_of_domain, domain, _RET_IP_);

	baton_touch(thread, domain, false, _RET_IP_);
	__real_srcu_barrier(domain);
	baton_end_mute(thread);
}

static bool is_left_behind(const struct baton_item *item, const void *domain)
{
	return is_of_domain(item, domain) && item->state == BATON_ITEM_PENDING && !item->is_ready;
}

/* The real function runs the callbacks whose grace periods are over, and warns of any other. */
BATON_WRAP(void, cleanup_srcu_struct, struct srcu_struct *domain)
{
	struct baton_thread *thread = baton_begin_operation(BATON_CANCEL, domain, _RET_IP_);

	WARN(thread && baton_visit_items(is_left_behind, domain, NULL),
	     "srcu: a domain is cleaned up while a callback is pending; srcu_barrier() is "
	     "missing\n");
	baton_await_items(thread, is_of_domain, domain);
	baton_end_mute(thread);
	__real_cleanup_srcu_struct(domain);
}
