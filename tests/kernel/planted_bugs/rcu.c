// SPDX-License-Identifier: MIT OR GPL-2.0
/* Races with what RCU frees. Each scenario has one updater, which therefore needs no lock. */
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "scenarios.h"

struct rule {
	unsigned int limit;
	struct rcu_head rcu;
};

static struct rule *rule_create(unsigned int limit)
{
	struct rule *rule = kzalloc(sizeof(*rule), GFP_KERNEL);

	if (rule)
		rule->limit = limit;
	return rule;
}

/* call_rcu() comes before the unlinking, so a reader can find the rule after its grace period. */

struct firewall {
	bool fixed;
	struct rule __rcu *rule;
	unsigned int limit_seen;
};

static void firewall_free_rule(struct rcu_head *head)
{
	kfree(container_of(head, struct rule, rcu));
}

static void firewall_remove(void *state)
{
	struct firewall *firewall = state;
	struct rule *rule = rcu_dereference_protected(firewall->rule, true);

	if (!firewall->fixed)
		call_rcu(&rule->rcu, firewall_free_rule);
	RCU_INIT_POINTER(firewall->rule, NULL);
	if (firewall->fixed)
		call_rcu(&rule->rcu, firewall_free_rule);
}

static void firewall_match(void *state)
{
	struct firewall *firewall = state;
	struct rule *rule;

	rcu_read_lock();
	rule = rcu_dereference(firewall->rule);
	if (rule)
		firewall->limit_seen = rule->limit;
	rcu_read_unlock();
}

static int firewall_set_up(void *state, bool fixed)
{
	struct firewall *firewall = state;
	struct rule *rule = rule_create(1);

	firewall->fixed = fixed;
	RCU_INIT_POINTER(firewall->rule, rule);
	return rule ? 0 : -ENOMEM;
}

static const char *firewall_finish(void *state)
{
	struct firewall *firewall = state;

	kfree(rcu_dereference_protected(firewall->rule, true));
	return firewall->limit_seen ? "matched" : "not matched";
}

const struct scenario rcu_callback_scenario = {
	.name = "rcu_callback",
	.size = sizeof(struct firewall),
	.set_up = firewall_set_up,
	.threads = {firewall_remove, firewall_match},
	.finish = firewall_finish,
};

/* A reader uses its rule after rcu_read_unlock(), when kfree_rcu() no longer waits for it. */

enum {
	OLD_LIMIT = 1,
	NEW_LIMIT
};

struct shaper {
	bool fixed;
	struct rule __rcu *rule;
	struct rule *staged;
	unsigned int limit_seen;
};

static void shaper_get_limit(void *state)
{
	struct shaper *shaper = state;
	struct rule *rule;

	rcu_read_lock();
	rule = rcu_dereference(shaper->rule);
	if (!shaper->fixed)
		rcu_read_unlock();

	shaper->limit_seen = rule->limit;
	if (shaper->fixed)
		rcu_read_unlock();
}

static void shaper_commit(void *state)
{
	struct shaper *shaper = state;
	struct rule *old = rcu_replace_pointer(shaper->rule, shaper->staged, true);

	shaper->staged = NULL;
	kfree_rcu(old, rcu);
}

static int shaper_set_up(void *state, bool fixed)
{
	struct shaper *shaper = state;
	struct rule *rule = rule_create(OLD_LIMIT);

	shaper->fixed = fixed;
	RCU_INIT_POINTER(shaper->rule, rule);
	shaper->staged = rule_create(NEW_LIMIT);
	if (rule && shaper->staged)
		return 0;

	kfree(rule);
	kfree(shaper->staged);
	return -ENOMEM;
}

static const char *shaper_finish(void *state)
{
	struct shaper *shaper = state;

	kfree(rcu_dereference_protected(shaper->rule, true));
	kfree(shaper->staged);
	return shaper->limit_seen == OLD_LIMIT ? "old limit" : "new limit";
}

const struct scenario kfree_rcu_scenario = {
	.name = "kfree_rcu",
	.size = sizeof(struct shaper),
	.set_up = shaper_set_up,
	.threads = {shaper_get_limit, shaper_commit},
	.finish = shaper_finish,
};

/* The set-up replaces the rule, and the old one stays in a cache that only the fix clears. */

static void shaper_get_cached(void *state)
{
	struct shaper *shaper = state;

	shaper->limit_seen = shaper->staged ? shaper->staged->limit : NEW_LIMIT;
}

static void shaper_ignore(void *state)
{
}

static int stale_rule_set_up(void *state, bool fixed)
{
	struct shaper *shaper = state;
	struct rule *old = rule_create(OLD_LIMIT);

	if (!old)
		return -ENOMEM;

	shaper->staged = fixed ? NULL : old;
	kfree_rcu(old, rcu);
	return 0;
}

static const char *stale_rule_finish(void *state)
{
	return ((struct shaper *)state)->limit_seen == OLD_LIMIT ? "old limit" : "new limit";
}

const struct scenario stale_rule_scenario = {
	.name = "stale_rule",
	.size = sizeof(struct shaper),
	.set_up = stale_rule_set_up,
	.threads = {shaper_get_cached, shaper_ignore},
	.finish = stale_rule_finish,
};
