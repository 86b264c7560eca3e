/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* What the files behind items.h share. Unless a comment says otherwise, these need the lock. */
#ifndef BATON_ITEM_TABLE_H
#define BATON_ITEM_TABLE_H

#include "../control/clock.h"
#include "items.h"

/* An item with a context is at the index of that context's id. Those without one follow. */
#define BATON_MAX_ITEMS (BATON_MAX_KERNEL_CONTEXTS + 512)
extern struct baton_item baton_items[BATON_MAX_ITEMS];

struct baton_item *baton_next_item(const struct baton_item *item);

#define baton_for_each_item(item) \
	for (struct baton_item *item = baton_next_item(NULL); item; item = baton_next_item(item))

/* `context` may be NULL. These return NULL if there is no room. */
struct baton_item *baton_add_item(const struct baton_item *wanted, struct baton_context *context);
struct baton_item *baton_add_kept_item(const struct baton_item *wanted);

void baton_free_item(struct baton_item *item);

/* Queues it with the kernel after all. */
void baton_release_item(struct baton_item *item);

/* Returns NULL, and counts the loss, if the item cannot be a context. */
struct baton_context *baton_make_context(struct baton_context *parent,
					 const struct baton_item *item, u64 key);

bool baton_is_within_max_delay(const struct baton_item *item);

/* Releases the items that were only waiting for others to finish. Takes the lock. */
void baton_release_unblocked(void);

/* The caller goes on to wait in the kernel for the items that pass the test. Takes the lock. */
void baton_release_awaited_kept(baton_item_test test, const void *argument);

static inline bool baton_is_timed(u64 delay_ns)
{
	return delay_ns != BATON_NO_DELAY;
}

static inline u64 baton_due_after(u64 delay_ns)
{
	return baton_is_timed(delay_ns) ? baton_now_ns() + delay_ns : 0;
}

#endif
