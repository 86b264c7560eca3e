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

/*
 * Code that sees __SANITIZE_THREAD__ calls these to explain its own primitives. Baton sees their
 * atomics, so it needs only the plain edges. Weak, as some libraries bring their own.
 */
#define ANNOTATION COMPILER_HOOK __attribute__((weak))

ANNOTATION void __tsan_acquire(void *address)
{
	FORWARD(baton_hook_order, CALLER, address, BATON_ACQUIRES);
}

ANNOTATION void __tsan_release(void *address)
{
	FORWARD(baton_hook_order, CALLER, address, BATON_RELEASES);
}

ANNOTATION void AnnotateHappensAfter(const char *file __attribute__((unused)),
				     int line __attribute__((unused)), void *address)
{
	FORWARD(baton_hook_order, CALLER, address, BATON_ACQUIRES);
}

ANNOTATION void AnnotateHappensBefore(const char *file __attribute__((unused)),
				      int line __attribute__((unused)), void *address)
{
	FORWARD(baton_hook_order, CALLER, address, BATON_RELEASES);
}

/* __tsan_mutex_try_lock_failed, in the sanitizer's interface. */
#define TRY_LOCK_FAILED (1u << 5)

ANNOTATION void __tsan_mutex_post_lock(void *address, unsigned int flags)
{
	if (!(flags & TRY_LOCK_FAILED))
		FORWARD(baton_hook_order, CALLER, address, BATON_ACQUIRES);
}

ANNOTATION int __tsan_mutex_pre_unlock(void *address)
{
	FORWARD(baton_hook_order, CALLER, address, BATON_RELEASES);
	return 0;
}

#define IGNORED(name)              \
	ANNOTATION void name(void) \
	{                          \
	}

IGNORED(__tsan_mutex_create)
IGNORED(__tsan_mutex_destroy)
IGNORED(__tsan_mutex_pre_lock)
IGNORED(__tsan_mutex_post_unlock)
IGNORED(__tsan_mutex_pre_signal)
IGNORED(__tsan_mutex_post_signal)
IGNORED(__tsan_mutex_pre_divert)
IGNORED(__tsan_mutex_post_divert)
IGNORED(__tsan_ignore_thread_begin)
IGNORED(__tsan_ignore_thread_end)
IGNORED(AnnotateBenignRace)
IGNORED(AnnotateBenignRaceSized)
IGNORED(AnnotateIgnoreReadsBegin)
IGNORED(AnnotateIgnoreReadsEnd)
IGNORED(AnnotateIgnoreWritesBegin)
IGNORED(AnnotateIgnoreWritesEnd)
IGNORED(AnnotateIgnoreSyncBegin)
IGNORED(AnnotateIgnoreSyncEnd)
IGNORED(AnnotateNewMemory)
IGNORED(AnnotateRWLockCreate)
IGNORED(AnnotateRWLockCreateStatic)
IGNORED(AnnotateRWLockDestroy)
IGNORED(AnnotateRWLockAcquired)
IGNORED(AnnotateRWLockReleased)
IGNORED(AnnotateThreadName)
