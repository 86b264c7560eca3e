// SPDX-License-Identifier: MIT OR GPL-2.0
#include "cloning.h"

#include <sched.h>
#include <string.h>

/* The registers from r8 to rdx, in the order of a ucontext_t. A return address follows them. */
#define COPIED_REGISTERS (REG_RDX + 1)

/* Makes the call. The child pops its registers and its address from the stack that it is given. */
long baton_clone_with_registers(long flags, long stack, long parent_tid, long child_tid, long tls,
				void (*first)(void));

__asm__(".text\n"
	".type baton_clone_with_registers, @function\n"
	"baton_clone_with_registers:\n"
	"	movq %rcx, %r10\n"
	"	movl $56, %eax\n"
	"	syscall\n"
	"	testq %rax, %rax\n"
	"	jnz 1f\n"
	"	movq %rsp, %rbx\n"
	"	andq $-16, %rsp\n"
	"	call *%r9\n"
	"	movq %rbx, %rsp\n"
	"	xorl %eax, %eax\n"
	"	.irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx\n"
	"	popq %\\name\n"
	"	.endr\n"
	"1:	ret\n");

static void do_nothing(void)
{
}

/* Such a child cannot return through the handler's frame, which is the parent's. */
long baton_clone_in_same_memory(const struct syscall *call, void (*first)(void))
{
	const greg_t *registers = call->state->uc_mcontext.gregs;
	const long *arguments = call->arguments;
	greg_t *stack = (greg_t *)arguments[1] - COPIED_REGISTERS - 1;

	memcpy(stack, registers, COPIED_REGISTERS * sizeof(*stack));
	stack[COPIED_REGISTERS] = registers[REG_RIP];
	return baton_clone_with_registers(arguments[0], (long)stack, arguments[2], arguments[3],
					  arguments[4], first ?: do_nothing);
}

long baton_clone_with_copy(const struct syscall *call)
{
	const long stack = call->number == SYS_clone ? call->arguments[1] : 0;
	struct syscall copy = {.number = SYS_fork};
	long child;

	if (call->number == SYS_clone) {
		copy = *call;
		copy.arguments[0] &= ~(long)(CLONE_VM | CLONE_VFORK);
		copy.arguments[1] = 0;
	}

	child = baton_perform(&copy);
	if (!child && stack)
		call->state->uc_mcontext.gregs[REG_RSP] = stack;
	return child;
}
