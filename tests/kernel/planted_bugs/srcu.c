// SPDX-License-Identifier: MIT OR GPL-2.0
/* Races with what SRCU protects. Each scenario has one updater, which therefore needs no lock. */
#include <linux/slab.h>
#include <linux/srcu.h>

#include "scenarios.h"

struct route {
	unsigned int hops;
	struct rcu_head rcu;
};

struct router {
	bool fixed;
	struct srcu_struct readers;
	struct srcu_struct bystanders;
	struct route __rcu *route;
	unsigned int hops_seen;
};

/* The route is used after the read-side section has ended. */
static void router_follow_late(void *state)
{
	struct router *router = state;
	const int index = srcu_read_lock(&router->readers);
	const struct route *route = srcu_dereference(router->route, &router->readers);

	if (!router->fixed)
		srcu_read_unlock(&router->readers, index);
	if (route)
		router->hops_seen = route->hops;
	if (router->fixed)
		srcu_read_unlock(&router->readers, index);
}

/* The reader is in another domain than the one that the updater waits for. */
static void router_follow_elsewhere(void *state)
{
	struct router *router = state;
	struct srcu_struct *domain = router->fixed ? &router->readers : &router->bystanders;
	const int index = srcu_read_lock(domain);
	const struct route *route = srcu_dereference(router->route, domain);

	if (route)
		router->hops_seen = route->hops;
	srcu_read_unlock(domain, index);
}

static void router_remove(void *state)
{
	struct router *router = state;
	struct route *route = rcu_replace_pointer(router->route, NULL, true);

	synchronize_srcu(&router->readers);
	kfree(route);
}

static void router_free_route(struct rcu_head *head)
{
	kfree(container_of(head, struct route, rcu));
}

static void router_retire(void *state)
{
	struct router *router = state;
	struct route *route = rcu_replace_pointer(router->route, NULL, true);

	call_srcu(&router->readers, &route->rcu, router_free_route);
}

static int router_set_up(void *state, bool fixed)
{
	struct router *router = state;
	struct route *route = kzalloc(sizeof(*route), GFP_KERNEL);

	if (!route)
		return -ENOMEM;

	router->fixed = fixed;
	route->hops = 3;
	RCU_INIT_POINTER(router->route, route);
	return init_srcu_struct(&router->readers) ?: init_srcu_struct(&router->bystanders);
}

static const char *router_finish(void *state)
{
	struct router *router = state;

	srcu_barrier(&router->readers);
	cleanup_srcu_struct(&router->readers);
	cleanup_srcu_struct(&router->bystanders);
	kfree(rcu_access_pointer(router->route));
	return router->hops_seen ? "routed" : "no route";
}

#define ROUTER_SCENARIO(kind, reader, updater)    \
	const struct scenario kind##_scenario = { \
		.name = #kind,                    \
		.size = sizeof(struct router),    \
		.set_up = router_set_up,          \
		.threads = {reader, updater},     \
		.finish = router_finish,          \
	}

ROUTER_SCENARIO(srcu_grace_period, router_follow_late, router_remove);
ROUTER_SCENARIO(srcu_callback, router_follow_late, router_retire);
ROUTER_SCENARIO(srcu_domain, router_follow_elsewhere, router_remove);
