// SPDX-License-Identifier: MIT OR GPL-2.0
#include "once.h"
#include "../hooks/access.h"
#include "libc_objects.h"
#include "locks.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>

/* The values of a guard. Its first byte is fixed by the C++ ABI, and the rest is free. */
#define GUARD_DONE 1
#define GUARD_BUSY 0x100
#define GUARD_AWAITED 0x10000

int __cxa_guard_acquire(int *guard);
void __cxa_guard_release(int *guard);
void __cxa_guard_abort(int *guard);

static int try_word(int *word, int busy, int done)
{
	if (*word & busy)
		return EBUSY;
	if (!(*word & done))
		*word = busy;
	return 0;
}

static int try_once(void *word)
{
	return try_word(word, baton_once_busy, baton_once_done);
}

static int try_guard(void *word)
{
	return try_word(word, GUARD_BUSY, GUARD_DONE);
}

static void release(struct thread *self, int *word, int value)
{
	if (value != *word)
		baton_access(self, word, sizeof(*word), BATON_WRITE,
			     BATON_ATOMIC | BATON_ANNOUNCED | BATON_RELEASES);

	baton_begin_release(self, word, sizeof(*word), 0);
	*word = value;
	baton_end_release(self, BATON_FOR_ONCE, word);
}

/* Returns whether the caller is to run the code, and then holds the word. */
static bool acquire(struct thread *self, int *word, int done, int (*attempt)(void *))
{
	const struct wait wait = {.kind = BATON_FOR_ONCE, .object = word, .deadline = NEVER};

	baton_acquire_lock(self, wait, sizeof(*word), 0, attempt);
	if (!(*word & done))
		return true;

	release(self, word, *word);
	return false;
}

struct attempt {
	uint64_t pc;
	int *word;
	int result;
};

static void end_attempt(const struct attempt *attempt)
{
	/* The routine may have forked, and this be the child. */
	struct thread *self = baton_this_thread;

	baton_self = NULL;
	if (!self) {
		*attempt->word = attempt->result;
		return;
	}

	self->pc = attempt->pc;
	release(self, attempt->word, attempt->result);
}

void baton_run_once(struct thread *self, int *word, void (*routine)(void))
{
	baton_access(self, word, sizeof(*word), BATON_READ,
		     BATON_ATOMIC | BATON_ANNOUNCED | BATON_ACQUIRES);
	if ((*word & baton_once_done) || !acquire(self, word, baton_once_done, try_once))
		return;

	/* If the routine throws or is cancelled, the next caller gets to try. */
	struct attempt attempt __attribute__((cleanup(end_attempt))) = {self->pc, word, 0};

	baton_self = self;
	routine();
	attempt.result = baton_once_done;
}

/* The unwinder calls this for each throw, and must not be stopped where it may hold locks. */
INTERPOSE int pthread_once(pthread_once_t *word, void (*routine)(void))
{
	CONTROLLED(self);

	if (!self || self->for_libc)
		return REAL(pthread_once)(word, routine);

	baton_run_once(self, word, routine);
	return 0;
}

/* With a static libstdc++ there is no other to forward to, so these also serve outside Baton. */
INTERPOSE int __cxa_guard_acquire(int *guard)
{
	CONTROLLED(self);

	if (self)
		return acquire(self, guard, GUARD_DONE, try_guard);

	for (;;) {
		const int seen = __sync_val_compare_and_swap(guard, 0, GUARD_BUSY);

		if (!seen || (seen & GUARD_DONE))
			return !seen;

		if (__sync_bool_compare_and_swap(guard, seen, seen | GUARD_AWAITED))
			baton_syscall(SYS_futex, (long)guard, FUTEX_WAIT_PRIVATE,
				      seen | GUARD_AWAITED, 0);
	}
}

static void release_guard(struct thread *self, int *guard, int value)
{
	if (self)
		release(self, guard, value);
	else if (__atomic_exchange_n(guard, value, __ATOMIC_SEQ_CST) & GUARD_AWAITED)
		baton_syscall(SYS_futex, (long)guard, FUTEX_WAKE_PRIVATE, INT_MAX, 0);
}

INTERPOSE void __cxa_guard_release(int *guard)
{
	CONTROLLED(self);

	release_guard(self, guard, GUARD_DONE);
}

INTERPOSE void __cxa_guard_abort(int *guard)
{
	CONTROLLED(self);

	release_guard(self, guard, 0);
}
