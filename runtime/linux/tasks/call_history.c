// SPDX-License-Identifier: MIT OR GPL-2.0
#include "call_history.h"

#include <linux/kernel.h>

/* Fewer rounds, or rounds that fill less than half of the history, could be part of a longer one.
 */
#define LEAST_ROUNDS 3

static struct call {
	u32 place;
	u16 task;
	u16 earlier_calls;
} calls[4096];
static unsigned int count;

void baton_reset_call_history(void)
{
	count = 0;
}

void baton_add_to_call_history(unsigned int task, u32 place, unsigned int earlier_calls)
{
	if (count < ARRAY_SIZE(calls))
		calls[count++] = (struct call){place, task, earlier_calls};
}

/* Where the calls begin to repeat with this period, up to the last. */
static unsigned int start_of_rounds(unsigned int period)
{
	unsigned int start = count - period;

	while (start && calls[start - 1].place == calls[start - 1 + period].place &&
	       calls[start - 1].task == calls[start - 1 + period].task)
		start--;
	return start;
}

static bool has_two_tasks(unsigned int period)
{
	for (unsigned int index = count - period; index < count; index++) {
		if (calls[index].task != calls[count - 1].task)
			return true;
	}
	return false;
}

static unsigned int most_calls_before(unsigned int end)
{
	unsigned int most = 0;

	for (unsigned int index = 0; index < end; index++)
		most = max(most, calls[index].earlier_calls + 1u);
	return most;
}

unsigned int baton_calls_for_two_rounds(void)
{
	for (unsigned int period = 2; period * LEAST_ROUNDS <= count; period++) {
		const unsigned int start = start_of_rounds(period);

		if (count - start >= max(period * LEAST_ROUNDS, count / 2) && has_two_tasks(period))
			return most_calls_before(start + 2 * period);
	}
	return 0;
}
