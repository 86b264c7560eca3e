// SPDX-License-Identifier: MIT OR GPL-2.0
#include "children.h"
#include "../hooks/access.h"
#include "../hooks/traps.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "affinity.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The registers from r8 to rdx, in the order of a ucontext_t. A return address follows them. */
#define COPIED_REGISTERS (REG_RDX + 1)

/* Its address is the object on which the calls that reap children conflict. */
static char reaping;

/* One look at /proc can miss a process whose parent starts it and ends meanwhile. */
#define LOOKS_FOR_CHILDREN 3

/* How many more looks have to find no child before the run is taken to have none. */
static unsigned int looks_left;

struct task {
	pid_t id;
	char state;
	pid_t parent;
	pid_t group;
};

static bool read_task(const char *folder, const char *name, struct task *task)
{
	char text[PATH_MAX];
	const char *rest;
	char *end;
	long file;
	long size;

	snprintf(text, sizeof(text), "%s/%s/stat", folder, name);
	file = baton_syscall(SYS_open, (long)text, O_RDONLY | O_CLOEXEC, 0, 0);
	size = baton_syscall(SYS_read, file, (long)text, sizeof(text) - 1, 0);
	baton_syscall(SYS_close, file, 0, 0, 0);
	text[size > 0 ? size : 0] = '\0';

	rest = strrchr(text, ')');
	if (!rest || strlen(rest) < strlen(") S 1"))
		return false;

	task->id = (pid_t)strtol(text, NULL, 10);
	task->state = rest[2];
	task->parent = (pid_t)strtol(rest + 3, &end, 10);
	task->group = (pid_t)strtol(end, NULL, 10);
	return true;
}

/* opendir() would allocate, and so move the program's later blocks. */
static bool is_any_task(const char *folder, bool (*test)(const struct task *task))
{
	const long file = baton_syscall(SYS_open, (long)folder, O_RDONLY | O_CLOEXEC, 0, 0);
	_Alignas(struct dirent64) char entries[4096];
	bool found = false;
	long size;

	while (!found && (size = baton_syscall(SYS_getdents64, file, (long)entries, sizeof(entries),
					       0)) > 0) {
		for (long offset = 0; !found && offset < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
			struct task task;

			found = entry->d_name[0] >= '1' && entry->d_name[0] <= '9' &&
				read_task(folder, entry->d_name, &task) && test(&task);
			offset += entry->d_reclen;
		}
	}

	baton_syscall(SYS_close, file, 0, 0, 0);
	return found;
}

/* A run has a process group of its own, which an orphan stays in. */
static bool is_live_descendant(const struct task *task)
{
	const pid_t run = (pid_t)baton_mailbox->status.pid;

	return task->id != run && task->state != 'Z' && (task->parent == run || task->group == run);
}

/* A parked thread runs only to take a signal, such as the last child's SIGCHLD. */
static bool is_other_running_thread(const struct task *task)
{
	return task->state == 'R' && task->id != gettid();
}

bool baton_has_children(void)
{
	const int saved = errno;
	const bool had_children = looks_left > 0;

	if (had_children)
		looks_left = is_any_task("/proc", is_live_descendant) ||
					     is_any_task("/proc/self/task", is_other_running_thread)
				     ? LOOKS_FOR_CHILDREN
				     : looks_left - 1;
	errno = saved;
	return had_children;
}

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
	if (!(flags & CLONE_THREAD))
		looks_left = LOOKS_FOR_CHILDREN;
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
	looks_left = LOOKS_FOR_CHILDREN;
	if (!child)
		become_uncontrolled();
	return child;
}

INTERPOSE pid_t vfork(void)
{
	return fork();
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

	baton_call_point(self, call->number);
	for (;;) {
		long result;

		baton_order(self, BATON_RELEASES, &reaping);
		result = baton_perform(&attempt);

		/* Whether a child has ended by now is a matter of real time. */
		if (result >= 0)
			baton_note_outside(BATON_OUTSIDE_WAIT);
		if (result || !waits ||
		    (is_waitid && ((const siginfo_t *)attempt.arguments[2])->si_pid))
			return result;

		looks_left = LOOKS_FOR_CHILDREN;
		baton_test_cancel(self);
		baton_sleep(self, wait);
		if (baton_was_interrupted(self, true))
			return -EINTR;
	}
}
