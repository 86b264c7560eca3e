// SPDX-License-Identifier: MIT OR GPL-2.0
/* Early frees that take more than an order of two threads: a third one, or a failed allocation. */
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/slab.h>

#include "scenarios.h"

/* A lookup takes its reference after it has unlocked. Both owners must leave in between. */

#define SESSION_OWNERS 2

struct session {
	refcount_t users;
};

struct server {
	bool fixed;
	struct mutex lock;
	/* This holds no reference: whoever drops the last one clears it. */
	struct session *session;
	bool joined;
};

static void server_leave(void *state)
{
	struct server *server = state;

	mutex_lock(&server->lock);
	if (refcount_dec_and_test(&server->session->users)) {
		kfree(server->session);
		server->session = NULL;
	}
	mutex_unlock(&server->lock);
}

static void server_join(void *state)
{
	struct server *server = state;
	struct session *session;

	mutex_lock(&server->lock);
	session = server->session;
	if (!server->fixed)
		mutex_unlock(&server->lock);

	if (session)
		refcount_inc(&session->users);
	if (server->fixed)
		mutex_unlock(&server->lock);

	server->joined = session != NULL;
}

static int server_set_up(void *state, bool fixed)
{
	struct server *server = state;

	server->fixed = fixed;
	mutex_init(&server->lock);
	server->session = kzalloc(sizeof(*server->session), GFP_KERNEL);
	if (!server->session)
		return -ENOMEM;

	refcount_set(&server->session->users, SESSION_OWNERS);
	return 0;
}

static const char *server_finish(void *state)
{
	struct server *server = state;

	kfree(server->session);
	return server->joined ? "joined" : "too late";
}

const struct scenario three_threads_scenario = {
	.name = "three_threads",
	.size = sizeof(struct server),
	.set_up = server_set_up,
	.threads = {server_join, server_leave, server_leave},
	.finish = server_finish,
};

/* If a channel gets no ring, the error path frees it before it takes it off the bus. */

#define RING_SIZE 256

struct channel {
	unsigned int number;
	void *ring;
};

struct bus {
	bool fixed;
	struct mutex lock;
	struct channel *probed;
	struct channel *attached;
	unsigned int number_seen;
};

static void bus_publish(struct bus *bus, struct channel *channel)
{
	mutex_lock(&bus->lock);
	bus->attached = channel;
	mutex_unlock(&bus->lock);
}

static void bus_attach(void *state)
{
	struct bus *bus = state;
	struct channel *channel = bus->probed;

	bus->probed = NULL;
	bus_publish(bus, channel);

	channel->ring = kmalloc(RING_SIZE, GFP_KERNEL);
	if (channel->ring)
		return;

	if (!bus->fixed)
		kfree(channel);
	bus_publish(bus, NULL);
	if (bus->fixed)
		kfree(channel);
}

static void bus_show(void *state)
{
	struct bus *bus = state;

	mutex_lock(&bus->lock);
	if (bus->attached)
		bus->number_seen = bus->attached->number;
	mutex_unlock(&bus->lock);
}

static int bus_set_up(void *state, bool fixed)
{
	struct bus *bus = state;

	bus->fixed = fixed;
	mutex_init(&bus->lock);
	bus->probed = kzalloc(sizeof(*bus->probed), GFP_KERNEL);
	if (!bus->probed)
		return -ENOMEM;

	bus->probed->number = 1;
	return 0;
}

static const char *bus_finish(void *state)
{
	struct bus *bus = state;

	kfree(bus->probed);
	if (!bus->attached)
		return "not attached";

	kfree(bus->attached->ring);
	kfree(bus->attached);
	return bus->number_seen ? "shown" : "not shown";
}

const struct scenario error_path_scenario = {
	.name = "error_path",
	.size = sizeof(struct bus),
	.set_up = bus_set_up,
	.threads = {bus_attach, bus_show},
	.finish = bus_finish,
};
