/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Finds the period of a task's system calls. A test that repeats one race for minutes, as LTP's do,
 * has nothing new after its second round, and every further round makes a search longer.
 */
#ifndef BATON_LINUX_CALL_HISTORY_H
#define BATON_LINUX_CALL_HISTORY_H

#include <linux/types.h>

/* A hash of the place of each of a task's first calls. */
struct baton_call_history {
	u32 places[128];
	unsigned int count;
};

void baton_add_to_history(struct baton_call_history *history, u32 place);

/* The calls up to the end of the second round, or all of them if they do not end in a loop. */
unsigned int baton_calls_for_two_rounds(const struct baton_call_history *history);

#endif
