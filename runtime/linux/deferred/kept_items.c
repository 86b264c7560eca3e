// SPDX-License-Identifier: MIT OR GPL-2.0
/* Items from before the run, which have no context until it starts. See background.h. */
#include "item_table.h"

static u64 newest_number;

u64 baton_newest_kept(void)
{
	return READ_ONCE(newest_number);
}

struct baton_item *baton_add_kept_item(const struct baton_item *wanted)
{
	struct baton_item *item = baton_add_item(wanted, NULL);

	if (item) {
		item->kept_number = ++newest_number;
		WRITE_ONCE(baton_kept_items, baton_kept_items + 1);
	} else {
		baton_count_uncontrolled(wanted->function);
	}
	return item;
}

void baton_keep(const struct baton_item *wanted)
{
	struct baton_item copy = *wanted;

	if (!baton_add_kept_item(wanted))
		baton_release_item(&copy);
}

static struct baton_item *oldest_kept(baton_item_test test, const void *argument, u64 after)
{
	struct baton_item *oldest = NULL;

	baton_for_each_item(item) {
		if (item->kept_number > after && (!test || test(item, argument)) &&
		    (!oldest || item->kept_number < oldest->kept_number))
			oldest = item;
	}
	return oldest;
}

bool baton_take_kept(baton_item_test test, u64 newest, struct baton_item *copy)
{
	struct baton_item *item;
	bool is_taken;

	raw_spin_lock_irq(&baton_items_lock);
	item = oldest_kept(test, NULL, 0);
	is_taken = item && item->kept_number <= newest;
	if (is_taken) {
		*copy = *item;
		baton_free_item(item);
	}
	raw_spin_unlock_irq(&baton_items_lock);
	return is_taken;
}

static void release_if_kept(void *argument)
{
	struct baton_item *item = argument;
	unsigned long flags;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	if (item->state == BATON_ITEM_PENDING && item->kept_number && item->type->release) {
		if (baton_is_timed(item->delay_ns))
			item->delay_ns = max_t(s64, item->due_ns - baton_now_ns(), 0);
		baton_free_item(item);
		baton_release_item(item);
	}
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);
}

void baton_release_kept(baton_item_test test, const void *argument)
{
	u64 number = 0;

	while (READ_ONCE(baton_kept_items)) {
		struct baton_item *item;
		unsigned long flags;

		raw_spin_lock_irqsave(&baton_items_lock, flags);
		item = oldest_kept(test, argument, number);
		number = item ? item->kept_number : 0;
		raw_spin_unlock_irqrestore(&baton_items_lock, flags);
		if (!item)
			break;

		/* Only work can be queued for another CPU than the caller's. */
		if (!item->bound_to || item->type->kind == BATON_WORK ||
		    smp_call_function_single(item->bound_to - 1, release_if_kept, item, true))
			release_if_kept(item);
	}

	baton_release_unblocked();
}

/* An item from before the run is known by its function, and by how many of those came before it. */
static u64 key_of_kept(const struct baton_item *kept)
{
	u64 earlier = 0;

	baton_for_each_item(item) {
		earlier += item->context && item->function == kept->function;
	}
	return baton_mix((u64)kept->function, earlier);
}

void baton_start_kept(struct baton_context *first)
{
	struct baton_item *item;
	u64 number = 0;

	raw_spin_lock_irq(&baton_items_lock);
	while ((item = oldest_kept(NULL, NULL, number))) {
		struct baton_context *context =
			baton_is_within_max_delay(item)
				? baton_make_context(first, item, key_of_kept(item))
				: NULL;

		number = item->kept_number;
		item->due_ns = baton_due_after(item->delay_ns);
		if (context) {
			baton_add_item(item, context)->depth = 1;
			baton_free_item(item);
		}
	}
	raw_spin_unlock_irq(&baton_items_lock);
}

static bool is_due_work(const struct baton_item *item, const void *unused)
{
	return !baton_is_timed(item->delay_ns);
}

void baton_release_awaited_kept(baton_item_test test, const void *argument)
{
	unsigned long flags;
	bool is_awaited;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	is_awaited = baton_kept_items && oldest_kept(test, argument, 0);
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);

	/* Older work may be ahead in the same queue. */
	if (is_awaited)
		baton_release_kept(is_due_work, NULL);
}
