// SPDX-License-Identifier: MIT OR GPL-2.0
/* Races on accesses that KASAN would optimise away: to a stack, to a global, and a second read. */
#include <linux/bitops.h>
#include <linux/bug.h>
#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "scenarios.h"

/*
 * A command on its caller's stack is used after complete(), when the caller may have returned.
 * KASAN does not see a use after return, so the command has a magic number while it is alive.
 */

#define COMMAND_MAGIC 0x636d6421

struct command {
	unsigned int magic;
	unsigned int length;
	struct completion done;
};

struct firmware_link {
	bool fixed;
	spinlock_t lock;
	bool replied;
	struct command *waiting;
	unsigned int bytes_delivered;
};

static void link_await_reply(void *state)
{
	struct firmware_link *link = state;
	struct command command = {.magic = COMMAND_MAGIC, .length = 16};
	bool replied;

	init_completion(&command.done);

	spin_lock(&link->lock);
	replied = link->replied;
	if (!replied)
		link->waiting = &command;
	spin_unlock(&link->lock);

	if (!replied)
		wait_for_completion(&command.done);
	WRITE_ONCE(command.magic, 0);
}

static void link_reply(void *state)
{
	struct firmware_link *link = state;
	struct command *command;

	spin_lock(&link->lock);
	link->replied = true;
	command = link->waiting;
	link->waiting = NULL;
	spin_unlock(&link->lock);

	if (!command)
		return;

	if (!link->fixed)
		complete(&command->done);
	if (!WARN_ON(READ_ONCE(command->magic) != COMMAND_MAGIC))
		link->bytes_delivered += command->length;
	if (link->fixed)
		complete(&command->done);
}

static int link_set_up(void *state, bool fixed)
{
	struct firmware_link *link = state;

	link->fixed = fixed;
	spin_lock_init(&link->lock);
	return 0;
}

static const char *link_finish(void *state)
{
	struct firmware_link *link = state;

	return link->bytes_delivered ? "waited" : "did not wait";
}

const struct scenario on_stack_scenario = {
	.name = "on_stack",
	.size = sizeof(struct firmware_link),
	.set_up = link_set_up,
	.threads = {link_await_reply, link_reply},
	.finish = link_finish,
};

/* Two ports take their numbers from a global counter without its lock, and get the same one. */

static DEFINE_MUTEX(port_numbers_lock);
static unsigned int next_port_number;

struct card {
	bool fixed;
	unsigned long ports;
	unsigned int input;
	unsigned int output;
};

static unsigned int card_add_port(struct card *card)
{
	unsigned int number;

	if (card->fixed)
		mutex_lock(&port_numbers_lock);
	number = next_port_number++;
	if (card->fixed)
		mutex_unlock(&port_numbers_lock);

	WARN_ON(test_and_set_bit(number % BITS_PER_LONG, &card->ports));
	return number;
}

static void card_add_input(void *state)
{
	struct card *card = state;

	card->input = card_add_port(card);
}

static void card_add_output(void *state)
{
	struct card *card = state;

	card->output = card_add_port(card);
}

static int card_set_up(void *state, bool fixed)
{
	struct card *card = state;

	card->fixed = fixed;
	next_port_number = 0;
	return 0;
}

static const char *card_finish(void *state)
{
	struct card *card = state;

	return card->input < card->output ? "input first" : "output first";
}

const struct scenario global_scenario = {
	.name = "global",
	.size = sizeof(struct card),
	.set_up = card_set_up,
	.threads = {card_add_input, card_add_output},
	.finish = card_finish,
};

/* An index is read once for its check and again for its use. */

#define MIXER_SOURCES 6
#define MIXER_NO_SOURCE MIXER_SOURCES

struct mixer {
	bool fixed;
	unsigned int source;
	unsigned int *levels;
	unsigned int level_seen;
};

static void mixer_get_level(void *state)
{
	struct mixer *mixer = state;
	unsigned int source = READ_ONCE(mixer->source);

	if (source == MIXER_NO_SOURCE)
		return;

	if (!mixer->fixed)
		source = READ_ONCE(mixer->source);
	mixer->level_seen = mixer->levels[source];
}

static void mixer_mute(void *state)
{
	struct mixer *mixer = state;

	WRITE_ONCE(mixer->source, MIXER_NO_SOURCE);
}

static int mixer_set_up(void *state, bool fixed)
{
	struct mixer *mixer = state;

	mixer->fixed = fixed;
	mixer->levels = kcalloc(MIXER_SOURCES, sizeof(*mixer->levels), GFP_KERNEL);
	if (!mixer->levels)
		return -ENOMEM;

	mixer->levels[mixer->source] = 100;
	return 0;
}

static const char *mixer_finish(void *state)
{
	struct mixer *mixer = state;

	kfree(mixer->levels);
	return mixer->level_seen ? "audible" : "muted";
}

const struct scenario double_read_scenario = {
	.name = "double_read",
	.size = sizeof(struct mixer),
	.set_up = mixer_set_up,
	.threads = {mixer_get_level, mixer_mute},
	.finish = mixer_finish,
};
