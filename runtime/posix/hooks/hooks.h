/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * What the compiler's hooks call. A program has these and exports them. A shared library has its
 * own copy of the hooks, which finds these at run time, and does nothing in a program without them.
 */
#ifndef BATON_POSIX_HOOKS_H
#define BATON_POSIX_HOOKS_H

#include "../../abi.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef BATON_IN_LIBRARY
#define BATON_HOOK __attribute__((weak, visibility("default")))
#define FORWARD_OR(otherwise, hook, ...) (hook ? hook(__VA_ARGS__) : (otherwise))
#else
#define BATON_HOOK __attribute__((visibility("default")))
#define FORWARD_OR(otherwise, hook, ...) hook(__VA_ARGS__)
#endif

#define FORWARD(hook, ...) FORWARD_OR((void)0, hook, __VA_ARGS__)

#define COMPILER_HOOK __attribute__((visibility("hidden")))
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* Flags for baton_hook_access(), in addition to those of a record. */
#define BATON_HOOK_VOLATILE (1u << 16)
#define BATON_HOOK_WRITES (1u << 17)

BATON_HOOK void baton_hook_start(uintptr_t pc);
BATON_HOOK void baton_hook_enter(uintptr_t pc, uintptr_t return_address, const uintptr_t *slot);
BATON_HOOK void baton_hook_exit(void);
BATON_HOOK void baton_hook_access(uintptr_t pc, const volatile void *address, size_t size,
				  unsigned int flags);
BATON_HOOK void baton_hook_order(uintptr_t pc, const volatile void *address, unsigned int flags);

/* An iterator of libstdc++'s std::map or std::set is about to leave this node. */
BATON_HOOK void baton_hook_tree_step(uintptr_t pc, const void *node);

/* For baton.h, which calls them directly. */
BATON_HOOK void baton_hook_mark(const char *name);
BATON_HOOK void baton_hook_input(void *buffer, size_t size, size_t offset);

/* The thread enters (1) or leaves (-1) code whose data races are intended. */
BATON_HOOK void baton_hook_ignore(int step);

/* The data races on these bytes are intended. */
BATON_HOOK void baton_hook_benign(const volatile void *address, size_t size);

/*
 * Announces an atomic access, and returns the memory on which to carry it out. That is `address`
 * unless the access is reordered, and then baton_hook_reordered() has to follow a write. `expected`
 * is NULL for all but a compare-and-swap.
 */
BATON_HOOK volatile void *baton_hook_atomic(uintptr_t pc, volatile void *address, size_t size,
					    unsigned int flags, const unsigned __int128 *expected);
BATON_HOOK void baton_hook_reordered(void);

/* The weak compare-and-swap just announced would succeed. Sets `fails` if it is not to. */
BATON_HOOK void baton_hook_weak_swap(bool *fails);

/* The compare-and-swap just announced has failed, and so had the memory order in `flags`. */
BATON_HOOK void baton_hook_failed(unsigned int flags);

BATON_HOOK void baton_hook_fence(uintptr_t pc, unsigned int flags);

#endif
