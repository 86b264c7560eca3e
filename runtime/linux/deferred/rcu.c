// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * RCU callbacks and grace periods. The kernel's own would wait for a context that is stopped with
 * interrupts off or in a later read-side section, and takes many ticks. The core knows just which
 * contexts a grace period has to wait for, and readers.c covers all other tasks.
 */
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "ignored.h"
#include "items.h"
#include "readers.h"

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
	baton_leave_softirq();
}

/* For kfree_rcu(), the object is what is to be freed and the function is kvfree(). */
static const struct baton_item_type callback_type = {
	.kind = BATON_RCU_CALLBACK,
	.size = 1,
	.prepare = prepare,
	.run = run,
};

static bool hold(struct baton_thread *thread, void *object, void *function)
{
	const struct baton_item *item;
	unsigned long flags;

	if (!thread)
		return false;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	item = baton_hold(thread, &(struct baton_item){.type = &callback_type,
						       .object = object,
						       .function = function,
						       .delay_ns = BATON_NO_DELAY});
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);

	if (item)
		baton_begin_grace_period(thread->context, item->context);
	return item;
}

#define WRAP_CALL(name)                                                                   \
	BATON_WRAP_IF_PRESENT(void, name, struct rcu_head *head, rcu_callback_t function) \
	{                                                                                 \
		struct baton_thread *thread = NULL;                                       \
                                                                                          \
		if (baton_traced() && !baton_ignores_function(function))                  \
			thread = baton_begin_operation(BATON_QUEUE, head, _RET_IP_);      \
		if (!hold(thread, head, function))                                        \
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
	if (is_ignored || !hold(thread, object, kvfree))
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
	baton_await_grace_period(thread->context);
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

static bool is_callback(const struct baton_item *item, const void *unused)
{
	return item->type == &callback_type;
}

BATON_WRAP(void, rcu_barrier, void)
{
	struct baton_thread *thread = baton_traced();

	if (thread) {
		baton_mute(thread);
		baton_point(thread->context, BATON_FLUSH, 0, _RET_IP_, BATON_GRACE_PERIOD, 0);
	}

	baton_await_items(thread, is_callback, (void *)BATON_GRACE_PERIOD);
	__real_rcu_barrier();
	baton_end_mute(thread);
}
