/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Replaces the system's sources of randomness with a generator for each thread. A thread gets the
 * same bytes in every run, however much the other threads draw.
 */
#ifndef BATON_POSIX_RANDOM_H
#define BATON_POSIX_RANDOM_H

#include "../syscalls/dispatch.h"

#include <sys/stat.h>

#pragma GCC visibility push(hidden)

void baton_fill_randomly(void *buffer, size_t size);
bool baton_is_random_device(const struct stat *file);

syscall_model baton_getrandom;

#pragma GCC visibility pop

#endif
