// SPDX-License-Identifier: MIT OR GPL-2.0
#include "item_table.h"

#include <linux/bitmap.h>

#include "../tasks/threads.h"

DEFINE_RAW_SPINLOCK(baton_items_lock);
unsigned int baton_live_items;
unsigned int baton_kept_items;
DEFINE_PER_CPU(const struct baton_item *, baton_released_item);

struct baton_item baton_items[BATON_MAX_ITEMS];
static DECLARE_BITMAP(live, BATON_MAX_ITEMS);

struct baton_item *baton_next_item(const struct baton_item *item)
{
	const unsigned long index =
		find_next_bit(live, BATON_MAX_ITEMS, item ? item - baton_items + 1 : 0);

	return index < BATON_MAX_ITEMS ? &baton_items[index] : NULL;
}

void baton_free_item(struct baton_item *item)
{
	WRITE_ONCE(item->state, BATON_ITEM_FREE);
	__clear_bit(item - baton_items, live);
	WRITE_ONCE(baton_live_items, baton_live_items - 1);
	WRITE_ONCE(baton_kept_items, baton_kept_items - !!item->kept_number);
}

/* Without the lock, which must not come after those of the kernel's own queues. */
bool baton_has_item_of(const void *object)
{
	if (!READ_ONCE(baton_live_items))
		return false;

	baton_for_each_item(item) {
		if (item->object == object || item->queue == object)
			return true;
	}
	return false;
}

bool baton_must_intercept(const void *object)
{
	return baton_traced() || baton_is_setting_up() || baton_has_item_of(object);
}

struct baton_item *baton_find_item(const void *object, enum baton_item_state state)
{
	baton_for_each_item(item) {
		if (item->object == object && item->state == state)
			return item;
	}
	return NULL;
}

struct baton_item *baton_add_item(const struct baton_item *wanted, struct baton_context *context)
{
	const unsigned long index =
		context ? context->id
			: find_next_zero_bit(live, BATON_MAX_ITEMS, BATON_MAX_KERNEL_CONTEXTS);

	if (index == BATON_MAX_ITEMS)
		return NULL;

	baton_items[index] = *wanted;
	baton_items[index].state = BATON_ITEM_PENDING;
	baton_items[index].context = context;
	baton_items[index].kept_number = 0;
	baton_items[index].due_ns = baton_due_after(wanted->delay_ns);
	__set_bit(index, live);
	WRITE_ONCE(baton_live_items, baton_live_items + 1);
	return &baton_items[index];
}

void baton_release_item(struct baton_item *item)
{
	this_cpu_write(baton_released_item, item);
	item->type->release(item);
	this_cpu_write(baton_released_item, NULL);
}

unsigned int baton_visit_items(baton_item_test test, const void *argument,
			       void (*visit)(struct baton_item *item))
{
	unsigned int count = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	baton_for_each_item(item) {
		if (!test(item, argument))
			continue;

		count++;
		if (visit)
			visit(item);
	}
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);
	return count;
}
