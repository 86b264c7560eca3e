// SPDX-License-Identifier: MIT OR GPL-2.0
#include "call_log.h"

#include <asm/syscall.h>
#include <linux/syscalls.h>
#include <linux/uaccess.h>
#include <trace/events/syscalls.h>

#include "../tasks/threads.h"

static_assert(BATON_CALL_LOG_OFFSET + BATON_MAX_LOGGED_CALLS * sizeof(struct baton_logged_call) <=
	      BATON_CONSOLE_OFFSET);

static size_t copy_start(char *copy, unsigned long address)
{
	const size_t in_page = min_t(size_t, BATON_LOGGED_BYTES, PAGE_SIZE - address % PAGE_SIZE);

	if (!copy_from_user_nofault(copy, (const void __user *)address, BATON_LOGGED_BYTES))
		return BATON_LOGGED_BYTES;
	return copy_from_user_nofault(copy, (const void __user *)address, in_page) ? 0 : in_page;
}

static void on_return(void *data, struct pt_regs *registers, long result)
{
	const struct baton_thread *thread = baton_thread_of(current);
	const bool is_thread =
		thread >= baton_threads && thread < baton_threads + BATON_MAX_THREADS;
	struct baton_logged_call *call = (void *)baton_mailbox + BATON_CALL_LOG_OFFSET;
	const long number = syscall_get_nr(current, registers);
	unsigned long arguments[ARRAY_SIZE(call->arguments)];
	struct baton_thread *muted;
	u64 place;

	if ((!is_thread && !baton_is_watched(current)) || number == BATON_SYSCALL || number < 0)
		return;

	place = baton_count(logged_calls);
	if (place >= BATON_MAX_LOGGED_CALLS)
		return;

	muted = baton_begin_mute();
	call += place;
	call->number = number;
	call->result = result;
	call->thread = is_thread ? thread - baton_threads + 1 : 0;

	syscall_get_arguments(current, registers, arguments);
	for (unsigned int index = 0; index < ARRAY_SIZE(arguments); index++) {
		call->arguments[index] = arguments[index];
		call->sizes[index] = copy_start(call->memory[index], arguments[index]);
	}
	baton_end_mute(muted);
}

/* Only on demand, as the probe would slow every call of every other test. */
int baton_log_calls(void)
{
	static bool is_logging;

	if (is_logging || !READ_ONCE(baton_mailbox->logs_calls))
		return 0;

	is_logging = true;
	return register_trace_sys_exit(on_return, NULL);
}
