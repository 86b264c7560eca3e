// SPDX-License-Identifier: MIT OR GPL-2.0
#include "call_history.h"

#include <linux/kernel.h>

/* Fewer rounds, or a loop that fills less than half of the history, could be part of a longer one.
 */
#define LEAST_ROUNDS 3

void baton_add_to_history(struct baton_call_history *history, u32 place)
{
	if (history->count < ARRAY_SIZE(history->places))
		history->places[history->count] = place;
	history->count++;
}

unsigned int baton_calls_for_two_rounds(const struct baton_call_history *history)
{
	const unsigned int count = history->count;

	if (count > ARRAY_SIZE(history->places))
		return count;

	for (unsigned int period = 1; period * LEAST_ROUNDS <= count; period++) {
		unsigned int start = count - period;

		while (start && history->places[start - 1] == history->places[start - 1 + period])
			start--;
		if (count - start >= max(period * LEAST_ROUNDS, count / 2))
			return start + 2 * period;
	}
	return count;
}
