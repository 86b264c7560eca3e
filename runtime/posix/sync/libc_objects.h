/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* What the runtime has to know of a pthread object, and POSIX has no function to ask for. */
#ifndef BATON_POSIX_LIBC_OBJECTS_H
#define BATON_POSIX_LIBC_OBJECTS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* The values of a pthread_once_t while its routine runs, and afterwards. */
extern int baton_once_busy;
extern int baton_once_done;

/* Has to be called before the functions below. Returns false if it could not find all they need. */
bool baton_probe_libc_objects(void);

clockid_t baton_clock_of(const pthread_cond_t *condition);
uint32_t baton_count_of(const pthread_barrier_t *barrier);

bool baton_is_recursive(const pthread_mutex_t *mutex);
bool baton_checks_errors(const pthread_mutex_t *mutex);

/* How often the owner of a recursive mutex has taken it. */
uint32_t baton_depth_of(const pthread_mutex_t *mutex);

#pragma GCC visibility pop

#endif
