// SPDX-License-Identifier: MIT OR GPL-2.0
#include "work.h"

#include <linux/jiffies.h>
#include <linux/workqueue.h>

#include "../internals/kasan.h"
#include "../tasks/threads.h"
#include "ignored.h"
#include "items.h"
#include "levels.h"
#include "rcu.h"
#include "work_queues.h"

bool __real_queue_work_on(int cpu, struct workqueue_struct *queue, struct work_struct *work);
bool __real_queue_delayed_work_on(int cpu, struct workqueue_struct *queue,
				  struct delayed_work *work, unsigned long delay);
bool __real_cancel_delayed_work(struct delayed_work *work);
bool __real_flush_work(struct work_struct *work);
void __real___flush_workqueue(struct workqueue_struct *queue);

static void clear_pending(struct work_struct *work)
{
	clear_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work));
}

/*
 * Chooses the CPU for work that is left to the kernel. The kernel would take the caller's, which is
 * a context's. Work that spun there on a stopped context's lock would keep the baton's holder from
 * running.
 */
static int place(int cpu, const struct work_struct *work)
{
	if (cpu != WORK_CPU_UNBOUND || baton_traced() || !baton_stops_on_cpus() ||
	    is_kernel_percpu_address((unsigned long)work))
		return cpu;
	return nr_cpu_ids - 1;
}

static bool queue_with_kernel(int cpu, struct workqueue_struct *queue, struct work_struct *work)
{
	return __real_queue_work_on(place(cpu, work), queue, work);
}

static bool queue_delayed_with_kernel(int cpu, struct workqueue_struct *queue,
				      struct delayed_work *work, unsigned long delay)
{
	return __real_queue_delayed_work_on(place(cpu, &work->work), queue, work, delay);
}

/* The kernel may have items of its own that have to end first. */
static bool prepare(struct baton_thread *thread, struct baton_item *item)
{
	baton_touch(thread, item->queue, false, (unsigned long)item->function);
	WARN(baton_state_of_queue(item->queue) == BATON_QUEUE_DESTROYED,
	     "workqueue: %ps comes due on a queue that has been destroyed\n", item->function);

	if (item->sequence && item->width <= 1 && item->type->may_sleep)
		__real___flush_workqueue(item->queue);
	else if (work_busy(item->object) & WORK_BUSY_RUNNING)
		__real_flush_work(item->object);
	return true;
}

static void claim(struct baton_item *item)
{
	clear_pending(item->object);
}

static void run(struct baton_thread *thread, struct baton_item *item)
{
	struct work_struct *work = item->object;
	const work_func_t function = work->func;
#ifdef CONFIG_LOCKDEP
	/* The function may free its work. */
	struct lockdep_map map;

	lockdep_copy_map(&map, &work->lockdep_map);
#endif

	lock_map_acquire(&map);
	baton_unmute(thread);
	function(work);
	baton_mute(thread);
	lock_map_release(&map);
}

static void run_in_softirq(struct baton_thread *thread, struct baton_item *item)
{
	baton_enter_softirq();
	run(thread, item);
	baton_leave_softirq(thread);
}

static void release(struct baton_item *item)
{
	clear_pending(item->object);
	if (item->delay_ns == BATON_NO_DELAY)
		queue_with_kernel(item->cpu, item->queue, item->object);
	else
		queue_delayed_with_kernel(item->cpu, item->queue, to_delayed_work(item->object),
					  nsecs_to_jiffies(item->delay_ns));
}

static const struct baton_item_type work_type = {
	.kind = BATON_WORK,
	.size = sizeof(atomic_long_t),
	.may_sleep = true,
	.prepare = prepare,
	.claim = claim,
	.run = run,
	.release = release,
};

static const struct baton_item_type bh_work_type = {
	.kind = BATON_WORK,
	.size = sizeof(atomic_long_t),
	.is_local_softirq = true,
	.prepare = prepare,
	.claim = claim,
	.run = run_in_softirq,
	.release = release,
};

static u64 delay_in_ns(unsigned long delay)
{
	return delay ? jiffies64_to_nsecs(min_t(unsigned long, delay, INT_MAX)) : BATON_NO_DELAY;
}

/* The value of an item's `sequence`. */
static u64 sequence_on(const struct workqueue_struct *queue, unsigned int home_cpu)
{
	switch (baton_kind_of_queue(queue)) {
	case BATON_QUEUE_LIMITED:
		return (u64)queue;
	case BATON_QUEUE_LIMITED_PER_CPU:
		return baton_mix((u64)queue, home_cpu);
	case BATON_QUEUE_BH:
		return baton_mix(1, home_cpu);
	default:
		return 0;
	}
}

static struct baton_item item_for(const struct baton_thread *thread, int cpu,
				  struct workqueue_struct *queue, struct work_struct *work,
				  u64 delay_ns)
{
	const struct baton_item *running = baton_find_item(work, BATON_ITEM_RUNNING);
	const bool is_bh = baton_kind_of_queue(queue) == BATON_QUEUE_BH;
	struct baton_item item = {
		.type = is_bh ? &bh_work_type : &work_type,
		.object = work,
		.function = work->func,
		.delay_ns = delay_ns,
		.level = is_bh ? BATON_LEVEL_OF_SOFTIRQS : BATON_TASK_LEVEL,
		.bound_to = cpu == WORK_CPU_UNBOUND ? baton_cpu_of_object(work) : cpu + 1,
		.queue = queue,
		.width = baton_width_of_queue(queue),
	};

	/* Work that is running is queued on the CPU where it runs. */
	item.cpu = item.bound_to ? item.bound_to - 1 : cpu;
	item.home_cpu = running		? running->home_cpu
			: item.bound_to ? baton_home_of_cpu(item.cpu)
					: baton_home_cpu(thread);
	item.sequence = sequence_on(queue, item.home_cpu);
	return item;
}

struct baton_item baton_item_of_delayed_work(struct delayed_work *work, u64 delay_ns)
{
	/* The last CPU is where place() has put work that may run anywhere. */
	const int cpu = work->cpu == nr_cpu_ids - 1 ? WORK_CPU_UNBOUND : work->cpu;

	return item_for(NULL, cpu, work->wq, &work->work, delay_ns);
}

/* Returns 1 if the work is held, 0 if it may not be queued, and -1 if it is for the kernel. */
static int hold(struct baton_thread *thread, int cpu, struct workqueue_struct *queue,
		struct work_struct *work, unsigned long delay)
{
	const struct baton_item *running = baton_find_item(work, BATON_ITEM_RUNNING);
	const struct baton_item wanted = item_for(thread, cpu, queue, work, delay_in_ns(delay));

	if ((running && running->cancelling) ||
	    test_and_set_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work)))
		return 0;
	if (!baton_is_work_disabled(work) && baton_hold(thread, &wanted))
		return 1;

	clear_pending(work);
	return -1;
}

/* A queue that drains takes work only from its own items. The kernel warns of any other. */
static void check_is_open(struct baton_thread *thread, const struct workqueue_struct *queue,
			  const struct work_struct *work)
{
	const struct baton_item *own =
		baton_find_item((void *)thread->context->deferral.object, BATON_ITEM_RUNNING);

	WARN(baton_state_of_queue(queue) != BATON_QUEUE_OPEN && !(own && own->queue == queue),
	     "workqueue: %ps is queued on a queue that is draining or destroyed\n", work->func);
}

static bool queue(struct baton_thread *thread, int cpu, struct workqueue_struct *queue,
		  struct work_struct *work, unsigned long delay, unsigned long pc)
{
	unsigned long flags;
	int held;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	held = hold(thread, cpu, queue, work, delay);
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);

	if (held > 0 && !delay && thread) {
		baton_touch(thread, queue, false, pc);
		check_is_open(thread, queue, work);
	}
	if (held > 0 && delay)
		to_delayed_work(work)->timer.expires = jiffies + delay;
	if (held >= 0)
		return held;
	return delay ? queue_delayed_with_kernel(cpu, queue, to_delayed_work(work), delay)
		     : queue_with_kernel(cpu, queue, work);
}

static bool may_queue_directly(const struct workqueue_struct *target,
			       const struct work_struct *work)
{
	if (baton_ignores_function(work->func))
		return true;
	return !baton_must_intercept(work) && !(baton_must_intercept(target) &&
						baton_kind_of_queue(target) == BATON_QUEUE_LIMITED);
}

static bool queue_traced(int cpu, struct workqueue_struct *target, struct work_struct *work,
			 unsigned long delay, unsigned long pc)
{
	struct baton_thread *thread = baton_begin_operation(BATON_QUEUE, work, pc);
	const bool queued = queue(thread, cpu, target, work, delay, pc);

	baton_end_mute(thread);
	return queued;
}

BATON_WRAP(bool, queue_work_on, int cpu, struct workqueue_struct *target, struct work_struct *work)
{
	if (may_queue_directly(target, work))
		return queue_with_kernel(cpu, target, work);
	return queue_traced(cpu, target, work, 0, _RET_IP_);
}

BATON_WRAP(bool, queue_delayed_work_on, int cpu, struct workqueue_struct *target,
	   struct delayed_work *work, unsigned long delay)
{
	if (may_queue_directly(target, &work->work))
		return queue_delayed_with_kernel(cpu, target, work, delay);
	return queue_traced(cpu, target, &work->work, delay, _RET_IP_);
}

BATON_WRAP(bool, queue_work_node, int node, struct workqueue_struct *target,
	   struct work_struct *work)
{
	if (may_queue_directly(target, work))
		return __real_queue_work_node(node, target, work);
	return queue_traced(WORK_CPU_UNBOUND, target, work, 0, _RET_IP_);
}

static void queue_after_grace_period(struct rcu_head *head)
{
	struct rcu_work *work = container_of(head, struct rcu_work, rcu);
	struct baton_thread *thread = baton_begin_operation(BATON_QUEUE, &work->work, _THIS_IP_);

	clear_pending(&work->work);
	queue(thread, WORK_CPU_UNBOUND, work->wq, &work->work, 0, _THIS_IP_);
	baton_end_mute(thread);
}

/* The kernel's own callback queues the work within one file, where no wrapper reaches. */
BATON_WRAP(bool, queue_rcu_work, struct workqueue_struct *target, struct rcu_work *work)
{
	struct baton_thread *thread;
	bool queued;

	if (!baton_traced() && !baton_is_setting_up())
		return __real_queue_rcu_work(target, work);

	thread = baton_begin_operation(BATON_QUEUE, &work->work, _RET_IP_);
	queued = !test_and_set_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(&work->work));
	if (queued) {
		work->wq = target;
		if (!baton_hold_rcu_callback(thread, &work->rcu, queue_after_grace_period,
					     _RET_IP_))
			call_rcu(&work->rcu, queue_after_grace_period);
	}
	baton_end_mute(thread);
	return queued;
}

static bool postpone(struct baton_thread *thread, struct work_struct *work, unsigned long delay)
{
	struct baton_item *item;
	unsigned long flags;
	bool done;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	item = baton_find_item(work, BATON_ITEM_PENDING);
	done = item && baton_postpone(thread, item, delay_in_ns(delay));
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);
	return done;
}

bool baton_drop_work(struct baton_thread *thread, struct work_struct *work, bool for_good)
{
	struct baton_item *running;
	struct baton_item *item;
	unsigned long flags;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	item = baton_find_item(work, BATON_ITEM_PENDING);
	if (item) {
		baton_drop(thread, item);
		clear_pending(work);
	}

	running = baton_find_item(work, BATON_ITEM_RUNNING);
	if (running && for_good)
		running->cancelling = true;
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);
	return item;
}

BATON_WRAP(bool, mod_delayed_work_on, int cpu, struct workqueue_struct *target,
	   struct delayed_work *work, unsigned long delay)
{
	struct baton_thread *thread;
	bool was_pending = true;

	if (may_queue_directly(target, &work->work))
		return __real_mod_delayed_work_on(place(cpu, &work->work), target, work, delay);

	thread = baton_begin_operation(BATON_QUEUE, work, _RET_IP_);
	if (!postpone(thread, &work->work, delay)) {
		was_pending = baton_drop_work(thread, &work->work, false) ||
			      __real_cancel_delayed_work(work);
		queue(thread, cpu, target, &work->work, delay, _RET_IP_);
	}
	baton_end_mute(thread);
	return was_pending;
}

void baton_hurry_work(struct baton_thread *thread, struct work_struct *work, unsigned long pc)
{
	const struct baton_item *item = baton_find_item(work, BATON_ITEM_PENDING);
	struct workqueue_struct *target = item ? item->queue : NULL;
	const int cpu = item ? item->cpu : WORK_CPU_UNBOUND;

	if (item && !postpone(thread, work, 0) && baton_drop_work(thread, work, false))
		queue(thread, cpu, target, work, 0, pc);
}

BATON_WRAP(struct work_struct *, current_work, void)
{
	const struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread && in_task() && thread->context->deferral.kind == BATON_WORK)
		return (void *)thread->context->deferral.object;
	return __real_current_work();
}
