/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Condition variables, semaphores and barriers. A semaphore keeps its real count. The other two
 * have no state but their waiters, which the runtime knows, so only their attributes are read.
 */
#ifndef BATON_POSIX_CONDITIONS_H
#define BATON_POSIX_CONDITIONS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

int baton_wait_on_condition(struct thread *self, pthread_cond_t *condition, pthread_mutex_t *mutex,
			    uint64_t deadline);
void baton_signal_condition(struct thread *self, pthread_cond_t *condition, bool all);

#pragma GCC visibility pop

#endif
