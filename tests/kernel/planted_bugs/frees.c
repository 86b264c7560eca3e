// SPDX-License-Identifier: MIT OR GPL-2.0
/* Races with frees that do not go to the slab allocator. */
#include <linux/mempool.h>
#include <linux/mutex.h>
#include <linux/vmalloc.h>

#include "scenarios.h"

/* A reader takes the pointer to a table without the lock under which the table is dropped. */

struct palette {
	bool fixed;
	struct mutex lock;
	mempool_t *pool;
	unsigned int *colours;
	unsigned int colour_seen;
};

static void palette_look_up(void *state)
{
	struct palette *palette = state;
	unsigned int *colours;

	if (palette->fixed)
		mutex_lock(&palette->lock);
	colours = READ_ONCE(palette->colours);
	if (colours)
		palette->colour_seen = colours[1];
	if (palette->fixed)
		mutex_unlock(&palette->lock);
}

static void palette_drop(void *state)
{
	struct palette *palette = state;
	unsigned int *colours;

	mutex_lock(&palette->lock);
	colours = palette->colours;
	WRITE_ONCE(palette->colours, NULL);
	mutex_unlock(&palette->lock);

	if (palette->pool)
		mempool_free(colours, palette->pool);
	else
		vfree(colours);
}

/* The set-up runs on the CPU of thread 1, whose TLB thus has the table's page. */
static int palette_fill(struct palette *palette, bool fixed, unsigned int *colours)
{
	if (!colours)
		return -ENOMEM;

	palette->fixed = fixed;
	mutex_init(&palette->lock);
	palette->colours = colours;
	colours[1] = 7;
	return 0;
}

static int palette_map(void *state, bool fixed)
{
	return palette_fill(state, fixed, vmalloc(2 * PAGE_SIZE));
}

static void *palette_refuse(gfp_t flags, void *size)
{
	return NULL;
}

/* The pool's reserve is left short, as memory pressure would leave it, so the table returns there.
 */
static int palette_take_from_pool(void *state, bool fixed)
{
	struct palette *palette = state;

	palette->pool = mempool_create_kmalloc_pool(1, 64);
	if (!palette->pool)
		return -ENOMEM;

	palette->pool->alloc = palette_refuse;
	mempool_resize(palette->pool, 2);
	palette->pool->alloc = mempool_kmalloc;
	return palette_fill(palette, fixed, mempool_alloc(palette->pool, GFP_KERNEL));
}

static const char *palette_finish(void *state)
{
	struct palette *palette = state;

	if (palette->colours)
		palette_drop(palette);
	mempool_destroy(palette->pool);
	return palette->colour_seen ? "found" : "gone";
}

const struct scenario vfree_scenario = {
	.name = "vfree",
	.size = sizeof(struct palette),
	.set_up = palette_map,
	.threads = {palette_look_up, palette_drop},
	.finish = palette_finish,
};

const struct scenario mempool_scenario = {
	.name = "mempool",
	.size = sizeof(struct palette),
	.set_up = palette_take_from_pool,
	.threads = {palette_look_up, palette_drop},
	.finish = palette_finish,
};
