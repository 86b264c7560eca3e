// SPDX-License-Identifier: MIT OR GPL-2.0
#include "children.h"
#include "../hooks/access.h"
#include "../hooks/traps.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "affinity.h"
#include "descendants.h"

#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The registers from r8 to rdx, in the order of a ucontext_t. A return address follows them. */
#define COPIED_REGISTERS (REG_RDX + 1)

/* Its address is the object on which the calls that reap children conflict. */
static char reaping;

static void before_child(struct thread *self)
{
	baton_sync_point(self, BATON_NOTIFY, 0, NULL, 0);
	baton_note_outside(BATON_OUTSIDE_CHILD);
}

static void become_uncontrolled(void)
{
	baton_self = NULL;
	if (baton_this_thread && !baton_this_thread->has_own_affinity)
		baton_restore_affinity();
	baton_this_thread = NULL;
	baton_remove_traps();
}

/* Makes the call. The child pops its registers and its address from the stack that it is given. */
long baton_clone_with_registers(long flags, long stack, long parent_tid, long child_tid, long tls);

__asm__(".text\n"
	".type baton_clone_with_registers, @function\n"
	"baton_clone_with_registers:\n"
	"	movq %rcx, %r10\n"
	"	movl $56, %eax\n"
	"	syscall\n"
	"	testq %rax, %rax\n"
	"	jnz 1f\n"
	"	.irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx\n"
	"	popq %\\name\n"
	"	.endr\n"
	"1:	ret\n");

/* Such a child cannot return through the handler's frame, which is the parent's. */
static long clone_in_same_memory(const struct syscall *call)
{
	const greg_t *registers = call->state->uc_mcontext.gregs;
	const long *arguments = call->arguments;
	greg_t *stack = (greg_t *)arguments[1] - COPIED_REGISTERS - 1;

	memcpy(stack, registers, COPIED_REGISTERS * sizeof(*stack));
	stack[COPIED_REGISTERS] = registers[REG_RIP];
	return baton_clone_with_registers(arguments[0], (long)stack, arguments[2], arguments[3],
					  arguments[4]);
}

/* The child of a real vfork() would run hooks on its parent's memory. POSIX lets it be a fork. */
static long clone_with_copy(const struct syscall *call)
{
	const long *arguments = call->arguments;
	const long stack = call->number == SYS_clone ? arguments[1] : 0;
	const uint32_t releases = baton_prepare_hold();
	struct syscall copy = {.number = SYS_fork};
	long child;

	if (call->number == SYS_clone) {
		copy = *call;
		copy.arguments[0] &= ~(long)(CLONE_VM | CLONE_VFORK);
		copy.arguments[1] = 0;
	}

	child = baton_perform(&copy);
	if (child)
		return child;

	become_uncontrolled();
	baton_hold_child(releases);
	if (stack)
		call->state->uc_mcontext.gregs[REG_RSP] = stack;
	return 0;
}

long baton_clone(struct thread *self, const struct syscall *call)
{
	const long flags = call->number == SYS_clone ? call->arguments[0] : 0;
	long child;

	if (flags & CLONE_THREAD)
		baton_note_outside(BATON_OUTSIDE_THREAD);
	else if (!self->is_forking)
		before_child(self);

	child = (flags & CLONE_VM) && call->arguments[1] ? clone_in_same_memory(call)
							 : clone_with_copy(call);
	if (child && !(flags & CLONE_THREAD))
		baton_expect_children();
	return child;
}

/* libc holds the allocator's locks around its system call, so the point has to come before. */
INTERPOSE pid_t fork(void)
{
	struct thread *forker = NULL;
	pid_t child;

	{
		CONTROLLED(self);

		if (self)
			before_child(self);
		forker = self;
	}
	if (!forker)
		return REAL(fork)();

	forker->is_forking = true;
	child = REAL(fork)();
	forker->is_forking = false;

	/* For a kernel that does not dispatch. */
	baton_expect_children();
	if (!child)
		become_uncontrolled();
	return child;
}

/* The parent may count on its child having called exec. */
INTERPOSE pid_t vfork(void)
{
	const pid_t child = fork();
	CONTROLLED(self);

	if (self)
		baton_release_children();
	return child;
}

long baton_await_child(struct thread *self, const struct syscall *call)
{
	const struct wait wait = {.kind = BATON_FOR_CHILD, .deadline = NEVER, .cancellable = true};
	const bool is_waitid = call->number == SYS_waitid;
	struct syscall attempt = *call;
	long *options = &attempt.arguments[is_waitid ? 3 : 2];
	const bool waits = !(*options & WNOHANG);
	siginfo_t unwanted;

	*options |= WNOHANG;
	if (is_waitid && !attempt.arguments[2])
		attempt.arguments[2] = (long)&unwanted;

	for (;;) {
		long result;

		baton_call_point(self, call->number);
		baton_order(self, BATON_RELEASES, &reaping);
		result = baton_perform(&attempt);

		/* Whether a child has ended by now is a matter of real time. */
		if (result >= 0)
			baton_note_outside(BATON_OUTSIDE_WAIT);
		if (result || !waits ||
		    (is_waitid && ((const siginfo_t *)attempt.arguments[2])->si_pid))
			return result;

		baton_expect_children();
		baton_test_cancel(self);
		baton_sleep(self, wait);
		if (baton_was_interrupted(self, true))
			return -EINTR;
	}
}
