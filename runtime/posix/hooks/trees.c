// SPDX-License-Identifier: MIT OR GPL-2.0
/* The steps of an iterator through a std::map or std::set: see libstdc++/stl_tree.h. */
#include "../runtime.h"
#include "hooks.h"

/* No red-black tree that fits into memory is deeper, but a damaged one may have a cycle. */
#define MAX_DEPTH 128

/* This is part of libstdc++'s binary interface. */
struct node {
	int is_black;
	const struct node *parent;
	const struct node *children[2];
};

/* The header and the root are each other's parents, and the root is always black. */
static bool is_header(const struct node *node)
{
	return !node->parent || (!node->is_black && node->parent->parent == node);
}

void baton_hook_tree_step(uintptr_t pc, const void *node)
{
	const struct node *ancestor = node;

	if (!baton_self || baton_run->context_count == 1)
		return;

	/* This ends the run if the node has been freed, before its links are followed. */
	baton_hook_access(pc, node, sizeof(struct node), 0);
	for (int depth = 0; depth < MAX_DEPTH && !is_header(ancestor); depth++)
		ancestor = ancestor->parent;

	baton_hook_access(pc, ancestor, sizeof(struct node), 0);
}
