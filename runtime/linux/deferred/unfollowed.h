/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The ways to defer work, or to wait for it, that Baton leaves to the kernel. When they take effect
 * is then not the schedule's choice, so each use by a context is a loss that names the function.
 */
#ifndef BATON_LINUX_UNFOLLOWED_H
#define BATON_LINUX_UNFOLLOWED_H

#include "../runtime.h"

/* Counts that loss if the caller is a context, unless ignored.c knows the function. */
void baton_count_unfollowed(const void *function);

#endif
