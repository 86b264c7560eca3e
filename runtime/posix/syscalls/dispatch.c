// SPDX-License-Identifier: MIT OR GPL-2.0
#include "dispatch.h"
#include "../signals/handlers.h"
#include "../process/modules.h"

#include <linux/prctl.h>

#define SELECTOR_BYTE 5

/* The si_code of a dispatched call, which libc's headers may lack. */
#define FROM_DISPATCH 2

long baton_perform(const struct syscall *call)
{
	register long r10 __asm__("r10") = call->arguments[3];
	register long r8 __asm__("r8") = call->arguments[4];
	register long r9 __asm__("r9") = call->arguments[5];
	long result;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "0"(call->number), "D"(call->arguments[0]), "S"(call->arguments[1]),
			   "d"(call->arguments[2]), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return result;
}

/*
 * libc lets a thread be cancelled at once while it is in a blocking call. That would unwind it
 * while another has the baton, so the model looks for a cancellation instead.
 */
static long dispatch_with_cancel_deferred(const struct syscall *call, int *cancel_type)
{
	const int saved = errno;
	CONTROLLED_AT(self, call->state->uc_mcontext.gregs[REG_RIP]);
	long result;

	if (!self)
		return baton_perform(call);

	REAL(pthread_setcanceltype)(PTHREAD_CANCEL_DEFERRED, cancel_type);
	result = baton_dispatch(self, call);
	errno = saved;
	return result;
}

static void on_syscall(int number, siginfo_t *cause, void *context)
{
	ucontext_t *state = context;
	greg_t *registers = state->uc_mcontext.gregs;
	const struct syscall call = {
		registers[REG_RAX],
		{registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10],
		 registers[REG_R8], registers[REG_R9]},
		state,
	};
	int cancel_type = PTHREAD_CANCEL_DEFERRED;

	if (cause->si_code != FROM_DISPATCH) {
		baton_forward_reserved_signal(number, cause, state);
		return;
	}

	/* That call reads the frame at the stack pointer, so it has to be made from there. */
	if (call.number == SYS_rt_sigreturn) {
		registers[REG_RIP] = (greg_t)baton_sigaction_return;
		return;
	}

	registers[REG_RAX] = dispatch_with_cancel_deferred(&call, &cancel_type);
	if (cancel_type != PTHREAD_CANCEL_DEFERRED)
		REAL(pthread_setcanceltype)(cancel_type, NULL);
}

void baton_catch_syscalls(void)
{
	baton_reserve_signal(SIGSYS, on_syscall);
}

void baton_dispatch_from_this_thread(void)
{
	const struct syscall request = {
		SYS_prctl,
		{PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, (long)baton_text_begin,
		 baton_text_end - baton_text_begin, (long)&baton_self + SELECTOR_BYTE},
		NULL,
	};

	if (baton_perform(&request))
		baton_note_outside(BATON_OUTSIDE_NO_DISPATCH);
}
