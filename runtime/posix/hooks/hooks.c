// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The functions that -fsanitize=thread makes the compiler call. Those for atomics are in atomics.c.
 */
#include "hooks.h"

#include <string.h>

#ifdef BATON_IN_LIBRARY
#define ACCESS(address, size, flags) FORWARD(baton_hook_access, CALLER, address, size, flags)
#else
#include "thinning.h"

/* Most of a long run is spent here, so the fast path is in each hook. */
static inline void access_at(uintptr_t pc, const void *address, size_t size, unsigned int flags)
{
	struct thread *self = baton_self;

	if (self && !baton_leave_out(self, pc, (uintptr_t)address, size, flags & BATON_HOOK_WRITES))
		baton_hook_access(pc, address, size, flags);
}

#define ACCESS(address, size, flags) access_at(CALLER, address, size, flags)
#endif

#define ACCESS_HOOK(name, size, flags)                              \
	COMPILER_HOOK void __tsan_##name##size(const void *address) \
	{                                                           \
		ACCESS(address, size, flags);                       \
	}

#define ACCESS_HOOKS(name, flags)   \
	ACCESS_HOOK(name, 1, flags) \
	ACCESS_HOOK(name, 2, flags) \
	ACCESS_HOOK(name, 4, flags) \
	ACCESS_HOOK(name, 8, flags) \
	ACCESS_HOOK(name, 16, flags)

ACCESS_HOOKS(read, 0)
ACCESS_HOOKS(write, BATON_HOOK_WRITES)
ACCESS_HOOKS(unaligned_read, 0)
ACCESS_HOOKS(unaligned_write, BATON_HOOK_WRITES)
ACCESS_HOOKS(volatile_read, BATON_HOOK_VOLATILE)
ACCESS_HOOKS(volatile_write, BATON_HOOK_VOLATILE | BATON_HOOK_WRITES)
ACCESS_HOOKS(unaligned_volatile_read, BATON_HOOK_VOLATILE)
ACCESS_HOOKS(unaligned_volatile_write, BATON_HOOK_VOLATILE | BATON_HOOK_WRITES)

COMPILER_HOOK void __tsan_read_range(const void *address, size_t size)
{
	ACCESS(address, size, 0);
}

COMPILER_HOOK void __tsan_write_range(const void *address, size_t size)
{
	ACCESS(address, size, BATON_HOOK_WRITES);
}

COMPILER_HOOK void __tsan_vptr_read(void **pointer)
{
	ACCESS((const void *)pointer, sizeof(*pointer), 0);
}

/* A destructor first stores the pointer that is there already, which races with nothing. */
COMPILER_HOOK void __tsan_vptr_update(void **pointer, void *value)
{
	ACCESS((const void *)pointer, sizeof(*pointer), *pointer == value ? 0 : BATON_HOOK_WRITES);
}

/* No compiler knows this one: libstdc++/stl_tree.h calls it. */
COMPILER_HOOK void __tsan_tree_step(const void *node)
{
	FORWARD(baton_hook_tree_step, CALLER, node);
}

/* Tail calls, so that the interposers see the program's return address. */
COMPILER_HOOK void *__tsan_memcpy(void *to, const void *from, size_t size)
{
	return memcpy(to, from, size);
}

COMPILER_HOOK void *__tsan_memmove(void *to, const void *from, size_t size)
{
	return memmove(to, from, size);
}

COMPILER_HOOK void *__tsan_memset(void *to, int byte, size_t size)
{
	return memset(to, byte, size);
}

/*
 * Every module has its own copy of this function, so its address tells which module has hooks. The
 * return address would not: gcc jumps here from a constructor, which then returns to the loader.
 */
COMPILER_HOOK void __tsan_init(void)
{
	FORWARD(baton_hook_start, (uintptr_t)__tsan_init);
}

COMPILER_HOOK void __tsan_func_entry(void *return_address)
{
	FORWARD(baton_hook_enter, CALLER, (uintptr_t)return_address,
		(const uintptr_t *)__builtin_dwarf_cfa() - 1);
}

COMPILER_HOOK void __tsan_func_exit(void)
{
	FORWARD(baton_hook_exit);
}
