/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Finds threads that busy-wait in user space, as in `while (!ready);`, where no hook sees the loop.
 * The signs are ticks that find the thread in user mode again and again, and the same system call
 * made many times in a row. Such a thread gives way.
 *
 * Ticks take up to 0.1 s to tell. So the instructions of a loop that they have found are
 * remembered, and from then on a faster timer looks for those. Threads that meet at a barrier again
 * and again then lose only a few milliseconds each time.
 */
#ifndef BATON_LINUX_POLLING_H
#define BATON_LINUX_POLLING_H

#include "../runtime.h"

/* Called as the thread enters system call `number`. */
void baton_watch_polling(struct baton_thread *thread, const struct pt_regs *registers, long number);

/* Whether the holder of the baton is in a known busy-wait, and nobody else can run. */
bool baton_holder_spins_alone(void);

#endif
