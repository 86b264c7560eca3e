/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Pins a run to one CPU. Only one thread runs at a time, and waking it on another CPU costs ten
 * times as much. The program is still told the affinity that it started with, until it sets its
 * own.
 */
#ifndef BATON_POSIX_AFFINITY_H
#define BATON_POSIX_AFFINITY_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

void baton_save_affinity(void);
void baton_pin_to_one_cpu(void);
void baton_restore_affinity(void);

void baton_inherit_affinity(struct thread *thread, const struct thread *creator,
			    const pthread_attr_t *attributes);

syscall_model baton_set_affinity;
syscall_model baton_get_affinity;

#pragma GCC visibility pop

#endif
