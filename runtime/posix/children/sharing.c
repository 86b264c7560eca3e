// SPDX-License-Identifier: MIT OR GPL-2.0
#include "sharing.h"
#include "../hooks/addresses.h"
#include "../process/contexts.h"
#include "../process/modules.h"
#include "../sync/waits.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* In the shared memory, the RUN_WIDE variables get this much, and the rest follows. */
#define VARIABLES_SIZE (1ul << 20)

_Static_assert(sizeof(struct baton_executor) <= RUN_ADDRESS - EXECUTOR_ADDRESS, "it fits");
_Static_assert(sizeof(struct baton_run) <= PROCESSES_ADDRESS - RUN_ADDRESS, "it fits");
_Static_assert(BATON_MAX_PROCESSES * sizeof(struct process) <= THREADS_ADDRESS - PROCESSES_ADDRESS,
	       "they fit");
_Static_assert(VARIABLES_SIZE + THREADS_END - RUN_ADDRESS <= BATON_SHARED_STATE_SIZE, "all fits");

extern char baton_run_wide_begin[] __attribute__((visibility("hidden")));
extern char baton_run_wide_end[] __attribute__((visibility("hidden")));

RUN_WIDE bool baton_is_shared;

static char *shared_state;

void baton_map_mailbox(int descriptor)
{
	struct stat file;

	if (fstat(descriptor, &file))
		baton_give_up("baton: cannot find the shared memory");

	baton_mailbox = mmap((void *)MAILBOX_ADDRESS, file.st_size, PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_FIXED_NOREPLACE, descriptor, 0);
	if (baton_mailbox == MAP_FAILED)
		baton_give_up("baton: cannot map the shared memory");

	shared_state = (char *)baton_mailbox + file.st_size - BATON_SHARED_STATE_SIZE;
	close(descriptor);
}

void baton_reserve_run_state(void)
{
	baton_reserve_at(EXECUTOR_ADDRESS, THREADS_END - EXECUTOR_ADDRESS);

	/* It stays private, as each program has the functions somewhere else. */
	*(struct baton_executor *)EXECUTOR_ADDRESS = baton_executor;
}

/* Most pages of a thread are never used, and writing one would allocate it. */
static void copy_used_pages(char *to, const char *begin, const char *end)
{
	static const char unused[PAGE];

	for (; begin < end; begin += PAGE, to += PAGE) {
		if (memcmp(begin, unused, PAGE) != 0)
			memcpy(to, begin, PAGE);
	}
}

/* With an old size of 0, mremap() maps shared pages a second time. */
static void map_again(char *shared, uintptr_t begin, uintptr_t end)
{
	if (mremap(shared, 0, end - begin, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)begin) ==
	    MAP_FAILED)
		baton_give_up("baton: cannot share the run with a child process");
}

static void map_shared_state(void)
{
	map_again(shared_state, (uintptr_t)baton_run_wide_begin, (uintptr_t)baton_run_wide_end);
	map_again(shared_state + VARIABLES_SIZE, RUN_ADDRESS, THREADS_END);
}

void baton_share_run_state(void)
{
	if (baton_is_shared)
		return;

	/* What another thread wrote between the copy and the new mapping would be lost. */
	baton_await_thread_exit();
	baton_await_parking();
	baton_note_first_program();

	madvise(shared_state, BATON_SHARED_STATE_SIZE, MADV_REMOVE);
	copy_used_pages(shared_state, baton_run_wide_begin, baton_run_wide_end);
	copy_used_pages(shared_state + VARIABLES_SIZE, (const char *)RUN_ADDRESS,
			(const char *)&baton_threads[baton_run->context_count]);
	map_shared_state();

	__atomic_store_n(&baton_is_shared, true, __ATOMIC_SEQ_CST);
	baton_park_anew();
	baton_watch_shared_mappings();
}

void baton_attach_run_state(void)
{
	baton_reserve_run_state();
	map_shared_state();
}
