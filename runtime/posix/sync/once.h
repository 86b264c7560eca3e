/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * pthread_once(), and the guards of C++'s static locals. Each is modelled as a lock, which is held
 * while the initialiser runs.
 */
#ifndef BATON_POSIX_ONCE_H
#define BATON_POSIX_ONCE_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

void baton_run_once(struct thread *self, int *word, void (*routine)(void));

#pragma GCC visibility pop

#endif
