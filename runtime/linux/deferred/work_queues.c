// SPDX-License-Identifier: MIT OR GPL-2.0
#include "work_queues.h"

#include <linux/device.h>
#include <linux/workqueue.h>

#include "items.h"

#define MAX_ORDERED_QUEUES 256

static struct workqueue_struct *ordered_queues[MAX_ORDERED_QUEUES];
static unsigned int ordered_places;
static bool lost_ordered_queue;

static struct workqueue_struct **place_of(const struct workqueue_struct *queue)
{
	for (unsigned int index = 0; index < ordered_places; index++) {
		if (ordered_queues[index] == queue)
			return &ordered_queues[index];
	}
	return NULL;
}

static struct workqueue_struct *note_queue(struct workqueue_struct *queue, int max_active)
{
	struct baton_thread *thread = baton_begin_mute();
	struct workqueue_struct **place;
	unsigned long flags;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	place = place_of(NULL);
	if (queue && max_active == 1) {
		if (!place && ordered_places < MAX_ORDERED_QUEUES)
			place = &ordered_queues[ordered_places++];
		if (place)
			*place = queue;
		lost_ordered_queue |= !place;
	}
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);

	baton_end_mute(thread);
	return queue;
}

/* The real functions take no va_list, so a wrapper formats the queue's name itself. */
#define MAX_NAME_SIZE 64

#define format_name(text, format, last_parameter)                 \
	do {                                                      \
		va_list arguments;                                \
                                                                  \
		va_start(arguments, last_parameter);              \
		vsnprintf(text, sizeof(text), format, arguments); \
		va_end(arguments);                                \
	} while (0)

#define WRAP_ALLOCATION(name)                                                                \
	BATON_WRAP_IF_PRESENT(struct workqueue_struct *, name, const char *format,           \
			      unsigned int flags, int max_active, ...)                       \
	{                                                                                    \
		char text[MAX_NAME_SIZE];                                                    \
                                                                                             \
		format_name(text, format, max_active);                                       \
		return note_queue(__real_##name("%s", flags, max_active, text), max_active); \
	}

WRAP_ALLOCATION(alloc_workqueue)
WRAP_ALLOCATION(alloc_workqueue_noprof)

BATON_WRAP_IF_PRESENT(struct workqueue_struct *, alloc_workqueue_lockdep_map, const char *format,
		      unsigned int flags, int max_active, struct lockdep_map *map, ...)
{
	char text[MAX_NAME_SIZE];

	format_name(text, format, map);
	return note_queue(__real_alloc_workqueue_lockdep_map("%s", flags, max_active, map, text),
			  max_active);
}

static void destroy_with_device(void *queue)
{
	destroy_workqueue(queue);
}

/*
 * The real function would destroy the queue by a call within its own file. That has no wrapper, and
 * would not wait for the work that is held back.
 */
#define WRAP_MANAGED_ALLOCATION(name)                                                       \
	BATON_WRAP_IF_PRESENT(struct workqueue_struct *, name, struct device *device,       \
			      const char *format, unsigned int flags, int max_active, ...)  \
	{                                                                                   \
		struct workqueue_struct *queue;                                             \
		char text[MAX_NAME_SIZE];                                                   \
                                                                                            \
		format_name(text, format, max_active);                                      \
		queue = alloc_workqueue("%s", flags, max_active, text);                     \
		if (!queue || devm_add_action_or_reset(device, destroy_with_device, queue)) \
			return NULL;                                                        \
		return queue;                                                               \
	}

WRAP_MANAGED_ALLOCATION(devm_alloc_workqueue)
WRAP_MANAGED_ALLOCATION(devm_alloc_workqueue_noprof)

/* Once the table is full every queue counts as ordered, which misses orders but invents none. */
bool baton_is_ordered(const struct workqueue_struct *queue)
{
	return lost_ordered_queue || place_of(queue);
}

void baton_forget_queue(const struct workqueue_struct *queue)
{
	struct workqueue_struct **place = place_of(queue);

	if (place)
		WRITE_ONCE(*place, NULL);
}
