// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The calls that the guest's test runner makes, through an unused system call: see enum baton_call.
 */
#include <asm/syscall.h>
#include <linux/delay.h>
#include <linux/kallsyms.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/string.h>
#include <linux/syscalls.h>
#include <linux/uaccess.h>

#include "../executors/sched_ext.h"
#include "../tasks/set_up.h"
#include "../tasks/threads.h"
#include "call_log.h"
#include "device.h"
#include "fingerprint.h"

/*
 * The host cannot wake the guest, so this polls. In a search the next request comes within a tick.
 */
static long await_request(void)
{
	const unsigned long since = jiffies;

	while (smp_load_acquire(&baton_mailbox->request) == READ_ONCE(baton_mailbox->reply)) {
		if (signal_pending(current))
			return -ERESTARTNOINTR;

		if (time_before(jiffies, since + 2) && single_task_running())
			cpu_relax();
		else if (time_before(jiffies, since + HZ / 4))
			usleep_range(1000, 1000);
		else
			schedule_timeout_interruptible(1);
	}
	return 0;
}

static long blame_syscall(unsigned long number)
{
	char symbol[KSYM_SYMBOL_LEN] = "";
	const char *name = NULL;

	if (number < NR_syscalls) {
		sprint_symbol_no_offset(symbol, (unsigned long)sys_call_table[number]);
		name = strstr(symbol, "_sys_");
	}

	if (name && !strstr(name, "ni_syscall"))
		snprintf(baton_mailbox->fork_reason, sizeof(baton_mailbox->fork_reason),
			 "it calls %s", name + strlen("_sys_"));
	else
		snprintf(baton_mailbox->fork_reason, sizeof(baton_mailbox->fork_reason),
			 "it makes system call %lu", number);
	return 0;
}

/* A page fault could sleep on a lock that a stopped thread holds, so none is taken. */
static long pass_mark(const void __user *given)
{
	struct baton_thread *thread = baton_traced();
	char name[BATON_MARK_SIZE];
	long error;

	if (!thread)
		return 0;

	baton_mute(thread);
	error = copy_from_user_nofault(name, given, sizeof(name));
	if (!error)
		baton_mark(thread->context, 0, name);
	baton_unmute(thread);
	return error;
}

static long dispatch(enum baton_call call, unsigned long argument)
{
	switch (call) {
	case BATON_CALL_AWAIT_REQUEST:
		return await_request() ?: baton_log_calls();
	case BATON_CALL_RING:
		baton_ring_doorbell();
		return 0;
	case BATON_CALL_WATCH:
		baton_watch_syscalls(argument ? current : NULL);
		return 0;
	case BATON_CALL_GATHER:
		return baton_gather_threads();
	case BATON_CALL_START:
		return baton_start_threads();
	case BATON_CALL_JOIN:
		return baton_join_threads();
	case BATON_CALL_NEXT:
		return baton_next_run(argument);
	case BATON_CALL_FORGET:
		baton_forget_threads();
		baton_clean_up();
		return 0;
	case BATON_CALL_CLEAN_UP:
		baton_clean_up();
		return 0;
	case BATON_CALL_FINGERPRINT:
		return baton_fingerprint(argument);
	case BATON_CALL_BLAME_SYSCALL:
		return blame_syscall(argument);
	case BATON_CALL_MARK:
		return pass_mark((const void __user *)argument);
	case BATON_CALL_LAUNCH:
		return baton_launch_program();
	case BATON_CALL_AWAIT_THREAD:
		return baton_await_thread();
	case BATON_CALL_ATTACH:
		return baton_attach_scheduler(argument);
	}
	return -EINVAL;
}

BATON_WRAP(long, __x64_sys_ni_syscall, const struct pt_regs *registers)
{
	if (registers->orig_ax != BATON_SYSCALL || registers->di != BATON_SYSCALL_MAGIC ||
	    !baton_mailbox)
		return __real___x64_sys_ni_syscall(registers);

	return dispatch(registers->si, registers->dx);
}
