/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Each thread has a shadow call stack, which the compiler's entry and exit hooks maintain. It gives
 * the core the calls that name a point, and gives a report its stack traces.
 *
 * Calls at hot sites (see thinning.h) reach the core lazily, only when something inside them is
 * traced. The stacks of allocations and frees are stored once each, as in a sanitizer's stack
 * depot.
 */
#ifndef BATON_POSIX_STACKS_H
#define BATON_POSIX_STACKS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

void baton_pop_call(struct thread *self);

/* Passes the core the calls that it has not been given yet. This has to precede every point. */
void baton_flush_calls(struct thread *self);

/* The code address of the program's own call, for one that a library made on its behalf. */
uint64_t baton_user_pc(const struct thread *self, uintptr_t return_address);

void baton_copy_stack(const struct thread *thread, uint64_t pc, struct baton_stack *stack);

/*
 * Stores the present stack. Returns an id for baton_copy_saved_stack(), or 0 if there is no room.
 */
uint32_t baton_save_stack(struct thread *self);
void baton_copy_saved_stack(uint32_t stack_id, struct baton_stack *stack);

#pragma GCC visibility pop

#endif
