// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * ThreadSanitizer's interface, which code that sees __SANITIZE_THREAD__ calls to explain its own
 * primitives. Baton sees their atomics, so it needs only the plain edges. All are weak, as some
 * libraries bring their own.
 */
#include "hooks.h"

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

/* ThreadSanitizer does not look at the inside of an annotated lock, so that may well race. */
ANNOTATION void __tsan_mutex_post_lock(void *address, unsigned int flags)
{
	FORWARD(baton_hook_ignore, -1);
	if (!(flags & TRY_LOCK_FAILED))
		FORWARD(baton_hook_order, CALLER, address, BATON_ACQUIRES);
}

ANNOTATION int __tsan_mutex_pre_unlock(void *address)
{
	FORWARD(baton_hook_order, CALLER, address, BATON_RELEASES);
	FORWARD(baton_hook_ignore, 1);
	return 0;
}

#define IGNORES(name, step)                       \
	ANNOTATION void name(void)                \
	{                                         \
		FORWARD(baton_hook_ignore, step); \
	}

IGNORES(__tsan_mutex_pre_lock, 1)
IGNORES(__tsan_mutex_post_unlock, -1)
IGNORES(__tsan_mutex_pre_signal, 1)
IGNORES(__tsan_mutex_post_signal, -1)
IGNORES(__tsan_mutex_pre_divert, -1)
IGNORES(__tsan_mutex_post_divert, 1)
IGNORES(__tsan_ignore_thread_begin, 1)
IGNORES(__tsan_ignore_thread_end, -1)
IGNORES(AnnotateIgnoreReadsBegin, 1)
IGNORES(AnnotateIgnoreReadsEnd, -1)
IGNORES(AnnotateIgnoreWritesBegin, 1)
IGNORES(AnnotateIgnoreWritesEnd, -1)

ANNOTATION void AnnotateBenignRaceSized(const char *file __attribute__((unused)),
					int line __attribute__((unused)), void *address,
					size_t size)
{
	FORWARD(baton_hook_benign, address, size);
}

ANNOTATION void WTFAnnotateBenignRaceSized(const char *file, int line, void *address, size_t size)
{
	AnnotateBenignRaceSized(file, line, address, size);
}

ANNOTATION void AnnotateBenignRace(const char *file, int line, void *address)
{
	AnnotateBenignRaceSized(file, line, address, 1);
}

/* An rwlock of the program's own. Readers do not order each other, but that hides no failure. */
ANNOTATION void AnnotateRWLockAcquired(const char *file, int line, void *address)
{
	AnnotateHappensAfter(file, line, address);
}

ANNOTATION void AnnotateRWLockReleased(const char *file, int line, void *address)
{
	AnnotateHappensBefore(file, line, address);
}

/* A fiber is known by a number that is no address. Each thread starts on one of its own. */
#define FIRST_FIBER 0xe000000000000000ull

/* __tsan_switch_to_fiber_no_sync, in the sanitizer's interface. */
#define SWITCH_WITHOUT_ORDER 1u

static __thread void *current_fiber;

ANNOTATION void *__tsan_create_fiber(unsigned int flags __attribute__((unused)))
{
	static uintptr_t count;

	return (void *)(FIRST_FIBER + 64 * __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED));
}

ANNOTATION void *__tsan_get_current_fiber(void)
{
	return current_fiber ?: (void *)&current_fiber;
}

/* A fiber that goes on in another thread follows all that it has done before. */
ANNOTATION void __tsan_switch_to_fiber(void *fiber, unsigned int flags)
{
	FORWARD(baton_hook_order, CALLER, __tsan_get_current_fiber(), BATON_RELEASES);
	FORWARD(baton_hook_order, CALLER, fiber,
		BATON_ACQUIRES | (flags & SWITCH_WITHOUT_ORDER ? 0 : BATON_RELEASES));
	current_fiber = fiber;
}

/* A library without hooks tells of a use of one of its objects. */
ANNOTATION void __tsan_external_read(void *address)
{
	FORWARD(baton_hook_access, CALLER, address, 1, 0);
}

ANNOTATION void __tsan_external_write(void *address)
{
	FORWARD(baton_hook_access, CALLER, address, 1, BATON_HOOK_WRITES);
}

ANNOTATION const void *__tsan_external_register_tag(const char *name)
{
	return name;
}

ANNOTATION int RunningOnValgrind(void)
{
	return 0;
}

#define UNALIGNED_HOOKS(bits)                                                                  \
	ANNOTATION uint##bits##_t __sanitizer_unaligned_load##bits(const void *address)        \
	{                                                                                      \
		uint##bits##_t value;                                                          \
                                                                                               \
		FORWARD(baton_hook_access, CALLER, address, sizeof(value), 0);                 \
		__builtin_memcpy(&value, address, sizeof(value));                              \
		return value;                                                                  \
	}                                                                                      \
                                                                                               \
	ANNOTATION void __sanitizer_unaligned_store##bits(void *address, uint##bits##_t value) \
	{                                                                                      \
		FORWARD(baton_hook_access, CALLER, address, sizeof(value), BATON_HOOK_WRITES); \
		__builtin_memcpy(address, &value, sizeof(value));                              \
	}

UNALIGNED_HOOKS(16)
UNALIGNED_HOOKS(32)
UNALIGNED_HOOKS(64)

#define IGNORED(name)              \
	ANNOTATION void name(void) \
	{                          \
	}

IGNORED(__tsan_mutex_create)
IGNORED(__tsan_mutex_destroy)
IGNORED(AnnotateIgnoreSyncBegin)
IGNORED(AnnotateIgnoreSyncEnd)
IGNORED(AnnotateNewMemory)
IGNORED(AnnotateRWLockCreate)
IGNORED(AnnotateRWLockCreateStatic)
IGNORED(AnnotateRWLockDestroy)
IGNORED(AnnotateThreadName)
IGNORED(AnnotateCondVarWait)
IGNORED(AnnotateCondVarSignal)
IGNORED(AnnotateCondVarSignalAll)
IGNORED(AnnotateMutexIsNotPHB)
IGNORED(AnnotateMutexIsUsedAsCondVar)
IGNORED(AnnotatePCQCreate)
IGNORED(AnnotatePCQDestroy)
IGNORED(AnnotatePCQGet)
IGNORED(AnnotatePCQPut)
IGNORED(AnnotateTraceMemory)
IGNORED(AnnotateFlushState)
IGNORED(AnnotateNoOp)
IGNORED(AnnotateExpectRace)
IGNORED(AnnotateFlushExpectedRaces)
IGNORED(AnnotateEnableRaceDetection)
IGNORED(AnnotatePublishMemoryRange)
IGNORED(AnnotateUnpublishMemoryRange)
IGNORED(AnnotateMemoryIsInitialized)
IGNORED(AnnotateMemoryIsUninitialized)
IGNORED(__tsan_check_no_mutexes_held)
IGNORED(__tsan_flush_memory)
IGNORED(__tsan_destroy_fiber)
IGNORED(__tsan_set_fiber_name)
IGNORED(__tsan_external_register_header)
IGNORED(__tsan_external_assign_tag)
IGNORED(__sanitizer_set_death_callback)
IGNORED(__sanitizer_set_report_path)
IGNORED(__sanitizer_set_report_fd)
IGNORED(__sanitizer_print_stack_trace)
IGNORED(__sanitizer_report_error_summary)
IGNORED(__sanitizer_sandbox_on_notify)
IGNORED(__sanitizer_start_switch_fiber)
IGNORED(__sanitizer_finish_switch_fiber)
