/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Finds the period of a program's system calls. A test that repeats one race for minutes, as LTP's
 * do, seldom has anything new after its second round, and every further round makes a search
 * longer.
 *
 * A round has calls of at least two tasks. A loop of one task alone may be only a part of one. So
 * may a loop of two, and no history shows that a loop never ends. The period therefore only chooses
 * a bound, and what that cuts off is a loss all the same.
 */
#ifndef BATON_LINUX_CALL_HISTORY_H
#define BATON_LINUX_CALL_HISTORY_H

#include <linux/types.h>

void baton_reset_call_history(void);

/* Only for the holder of the baton. `earlier_calls` is how many this task has made before. */
void baton_add_to_call_history(unsigned int task, u32 place, unsigned int earlier_calls);

/* The most calls that a task has made by the end of the second round, or 0 if they do not repeat.
 */
unsigned int baton_calls_for_two_rounds(void);

#endif
