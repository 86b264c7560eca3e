// SPDX-License-Identifier: MIT OR GPL-2.0
/* A key map is freed once the interrupt is off, but its threaded handler may still be running. */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "scenarios.h"

struct key_map {
	unsigned int code;
};

struct keypad {
	bool fixed;
	struct mutex lock;
	bool closed;
	int irq;
	struct key_map *map;
	unsigned int presses;
};

static irqreturn_t keypad_report(int irq, void *state)
{
	struct keypad *keypad = state;
	const struct key_map *map = READ_ONCE(keypad->map);

	if (map)
		keypad->presses += READ_ONCE(map->code);
	return IRQ_HANDLED;
}

static void keypad_press(void *state)
{
	struct keypad *keypad = state;

	mutex_lock(&keypad->lock);
	if (!keypad->closed)
		generic_handle_irq_safe(keypad->irq);
	mutex_unlock(&keypad->lock);
}

static void keypad_close(void *state)
{
	struct keypad *keypad = state;
	struct key_map *map = keypad->map;

	mutex_lock(&keypad->lock);
	keypad->closed = true;
	mutex_unlock(&keypad->lock);

	if (keypad->fixed)
		synchronize_irq(keypad->irq);
	WRITE_ONCE(keypad->map, NULL);
	kfree(map);
}

static int keypad_set_up(void *state, bool fixed)
{
	struct keypad *keypad = state;
	int error;

	keypad->fixed = fixed;
	mutex_init(&keypad->lock);
	keypad->irq = irq_alloc_desc_from(NR_IRQS_LEGACY, NUMA_NO_NODE);
	if (keypad->irq < 0)
		return keypad->irq;

	irq_set_chip_and_handler(keypad->irq, &dummy_irq_chip, handle_simple_irq);
	keypad->map = kzalloc(sizeof(*keypad->map), GFP_KERNEL);
	error = keypad->map ? request_threaded_irq(keypad->irq, NULL, keypad_report, IRQF_ONESHOT,
						   "keypad", keypad)
			    : -ENOMEM;
	if (error) {
		kfree(keypad->map);
		irq_free_desc(keypad->irq);
		return error;
	}

	keypad->map->code = 1;
	return 0;
}

static const char *keypad_finish(void *state)
{
	struct keypad *keypad = state;

	free_irq(keypad->irq, keypad);
	irq_free_desc(keypad->irq);
	kfree(keypad->map);
	return keypad->presses ? "reported" : "not reported";
}

const struct scenario irq_thread_scenario = {
	.name = "irq_thread",
	.size = sizeof(struct keypad),
	.set_up = keypad_set_up,
	.threads = {keypad_press, keypad_close},
	.finish = keypad_finish,
};
