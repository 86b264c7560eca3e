// SPDX-License-Identifier: MIT OR GPL-2.0
/* The state and the few functions that every part of the runtime uses. */
#include "runtime.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Baton's own status for an environment that broke. */
#define EXIT_BROKEN 3

THREAD_LOCAL struct thread *baton_self;
THREAD_LOCAL struct thread *baton_this_thread;

struct baton_posix_mailbox *baton_mailbox;
struct process *baton_process;
bool baton_is_debugged;

void baton_give_up(const char *action)
{
	perror(action);
	_exit(EXIT_BROKEN);
}

void *baton_reserve(size_t size)
{
	return baton_reserve_at(0, size);
}

void *baton_reserve_at(uintptr_t address, size_t size)
{
	void *memory = mmap((void *)address, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED || (address && (uintptr_t)memory != address))
		baton_give_up("baton: cannot reserve memory");

	/* Little of it is ever used, and clearing a huge page takes as long as a whole run. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

void baton_note_outside(enum baton_outside what)
{
	__atomic_fetch_or(&baton_mailbox->status.outside, what, __ATOMIC_RELAXED);
}
