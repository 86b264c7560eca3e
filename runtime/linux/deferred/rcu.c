// SPDX-License-Identifier: MIT OR GPL-2.0
#include "rcu.h"

#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "../tasks/threads.h"
#include "ignored.h"
#include "levels.h"
#include "readers.h"

/* The kernel has been given one, since the last barrier of the runtime's own. */
static bool has_callback_of_module;

static bool prepare(struct baton_thread *thread, struct baton_item *item)
{
	baton_await_other_readers();
	return true;
}

static void run(struct baton_thread *thread, struct baton_item *item)
{
	baton_enter_softirq();
	baton_unmute(thread);
	((rcu_callback_t)item->function)(item->object);
	baton_mute(thread);
	baton_leave_softirq(thread);
}

/* For kfree_rcu(), the object is what is to be freed and the function is kvfree(). */
static const struct baton_item_type callback_type = {
	.kind = BATON_RCU_CALLBACK,
	.size = 1,
	.may_sleep = true,
	.prepare = prepare,
	.run = run,
};

bool baton_hold_callback(struct baton_thread *thread, const struct baton_item *wanted,
			 unsigned long pc)
{
	const struct baton_item *item;
	unsigned long flags;
	bool is_pending;

	if (!thread && baton_is_in_module(wanted->function))
		WRITE_ONCE(has_callback_of_module, true);
	if (!thread && (!baton_is_setting_up() || baton_ignores_in_set_up(wanted->function)))
		return false;

	baton_touch(thread, wanted->queue ?: BATON_RCU_ITSELF, false, pc);
	raw_spin_lock_irqsave(&baton_items_lock, flags);
	item = baton_find_item(wanted->object, BATON_ITEM_PENDING);
	is_pending = item && item->type->kind == BATON_RCU_CALLBACK;
	item = baton_hold(thread, wanted);
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);

	/* That would corrupt the kernel's list. For kfree_rcu(), KASAN reports the second free. */
	WARN(is_pending && wanted->function != kvfree,
	     "rcu: the rcu_head for %ps is queued while it is still pending\n", wanted->function);

	if (item && thread)
		baton_begin_grace_period(thread->context, item->context, (u64)item->queue);
	return item;
}

bool baton_hold_rcu_callback(struct baton_thread *thread, void *object, void *function,
			     unsigned long pc)
{
	/* The kernel frees what kfree_rcu() is given in a work item. */
	const struct baton_item wanted = {
		.type = &callback_type,
		.object = object,
		.function = function,
		.delay_ns = BATON_NO_DELAY,
		.level = function == kvfree ? BATON_TASK_LEVEL : BATON_LEVEL_OF_SOFTIRQS,
	};

	return baton_hold_callback(thread, &wanted, pc);
}

/* The mutex lets a barrier wait for a callback that another task has taken out to run. */
static void run_kept(baton_item_test test, u64 newest)
{
	static DEFINE_MUTEX(running);
	struct baton_item item;

	mutex_lock(&running);
	while (baton_take_kept(test, newest, &item)) {
		baton_await_other_readers();
		local_bh_disable();
		((rcu_callback_t)item.function)(item.object);
		local_bh_enable();
	}
	mutex_unlock(&running);
}

static bool is_of_rcu_itself(const struct baton_item *item, const void *unused)
{
	return item->type == &callback_type;
}

static bool only_frees(const struct baton_item *item, const void *unused)
{
	return item->type == &callback_type &&
	       (item->function == kvfree || baton_only_frees(item->function));
}

void baton_run_kept_callbacks(u64 newest)
{
	run_kept(is_of_rcu_itself, newest);
}

void baton_run_kept_frees(void)
{
	run_kept(only_frees, baton_newest_kept());
}

#define WRAP_CALL(name)                                                                   \
	BATON_WRAP_IF_PRESENT(void, name, struct rcu_head *head, rcu_callback_t function) \
	{                                                                                 \
		struct baton_thread *thread = NULL;                                       \
                                                                                          \
		if (baton_traced() && !baton_ignores_function(function))                  \
			thread = baton_begin_operation(BATON_QUEUE, head, _RET_IP_);      \
		if (!baton_hold_rcu_callback(thread, head, function, _RET_IP_))           \
			__real_##name(head, function);                                    \
		baton_end_mute(thread);                                                   \
	}

WRAP_CALL(call_rcu)
WRAP_CALL(call_rcu_hurry)

/* Older kernels pass the head's offset in the object, and later ones the object. */
static void free_later(void (*real)(void *head, void *argument), void *head, void *argument,
		       unsigned long pc)
{
	const bool is_offset = head && (unsigned long)argument < PAGE_SIZE;
	void *object = is_offset ? head - (unsigned long)argument : argument;
	struct baton_thread *thread = baton_begin_mute();
	const bool is_ignored = thread && baton_ignores_delayed_free(object);

	if (!is_ignored) {
		baton_end_mute(thread);
		thread = baton_begin_operation(BATON_QUEUE, head ?: object, pc);
	}
	if (is_ignored || !baton_hold_rcu_callback(thread, object, kvfree, pc))
		real(head, argument);
	baton_end_mute(thread);
}

BATON_WRAP_ANY_VERSION(void, kvfree_call_rcu, void *head, void *argument)
{
	free_later(__real_kvfree_call_rcu, head, argument, _RET_IP_);
}

BATON_WRAP_IF_PRESENT(void, kfree_call_rcu_nolock, struct kvfree_rcu_head *head, void *object)
{
	free_later((void *)__real_kfree_call_rcu_nolock, head, object, _RET_IP_);
}

/* A caller that is a reader itself gets the real function, so that the kernel reports it. */
static void synchronize(void (*real)(void), unsigned long pc)
{
	struct baton_thread *thread = baton_traced();

	if (!thread || baton_is_reading(thread->context)) {
		real();
		return;
	}

	baton_mute(thread);
	baton_point(thread->context, BATON_FLUSH, 0, pc, BATON_GRACE_PERIOD, 0);
	baton_await_grace_period(thread->context, 0);
	baton_await_other_readers();
	baton_unmute(thread);
}

BATON_WRAP(void, synchronize_rcu, void)
{
	synchronize(__real_synchronize_rcu, _RET_IP_);
}

BATON_WRAP(void, synchronize_rcu_expedited, void)
{
	synchronize(__real_synchronize_rcu_expedited, _RET_IP_);
}

struct baton_thread *baton_await_callbacks(baton_item_test test, const void *domain,
					   unsigned long pc)
{
	struct baton_thread *thread = baton_traced();

	if (thread) {
		baton_mute(thread);
		baton_point(thread->context, BATON_FLUSH, 0, pc, BATON_GRACE_PERIOD, 0);
	}

	baton_touch(thread, domain, true, pc);
	if (domain == BATON_RCU_ITSELF && (!thread || READ_ONCE(baton_kept_items)))
		baton_run_kept_callbacks(baton_newest_kept());
	baton_await_items(thread, test, domain);
	return thread;
}

static bool is_delayed_free(const struct baton_item *item, const void *unused)
{
	return item->type == &callback_type && item->function == kvfree;
}

/* The kernel frees in batches of its own, for which rcu_barrier() does not wait. */
static bool is_callback(const struct baton_item *item, const void *unused)
{
	return item->type == &callback_type && !is_delayed_free(item, NULL);
}

#define WRAP_BARRIER(name, test, arguments, ...)                                 \
	BATON_WRAP_IF_PRESENT(void, name, __VA_ARGS__)                           \
	{                                                                        \
		struct baton_thread *thread =                                    \
			baton_await_callbacks(test, BATON_RCU_ITSELF, _RET_IP_); \
                                                                                 \
		__real_##name arguments;                                         \
		baton_end_mute(thread);                                          \
	}

WRAP_BARRIER(rcu_barrier, is_callback, (), void)
WRAP_BARRIER(kvfree_rcu_barrier, is_delayed_free, (), void)
WRAP_BARRIER(kvfree_rcu_barrier_on_cache, is_delayed_free, (cache), struct kmem_cache *cache)

void baton_await_callbacks_of_modules(void)
{
	baton_run_kept_callbacks(baton_newest_kept());
	if (xchg(&has_callback_of_module, false))
		__real_rcu_barrier();
}

/* In some versions its barrier is in the same file, and so passes the wrappers by. */
BATON_WRAP(void, kmem_cache_destroy, struct kmem_cache *cache)
{
	if (cache && BATON_CACHES_AWAIT_KFREE_RCU)
		baton_end_mute(baton_await_callbacks(is_delayed_free, BATON_RCU_ITSELF, _RET_IP_));
	else if (cache && !baton_traced())
		baton_run_kept_frees();
	__real_kmem_cache_destroy(cache);
}
