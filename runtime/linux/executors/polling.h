/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Finds threads that busy-wait in user space, as in `while (!ready);`, where no hook sees the loop.
 * The signs are ticks that find the thread in user mode again and again, and the same system call
 * made many times in a row. Such a thread gives way.
 */
#ifndef BATON_LINUX_POLLING_H
#define BATON_LINUX_POLLING_H

#include "../runtime.h"

/* Called as the thread enters system call `number`. */
void baton_watch_polling(struct baton_thread *thread, const struct pt_regs *registers, long number);

#endif
