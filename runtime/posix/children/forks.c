// SPDX-License-Identifier: MIT OR GPL-2.0
#include "forks.h"
#include "../hooks/access.h"
#include "../hooks/addresses.h"
#include "../hooks/thinning.h"
#include "../io/file_objects.h"
#include "../io/journal.h"
#include "../process/contexts.h"
#include "../signals/handlers.h"
#include "../sync/waits.h"
#include "../time/timers.h"
#include "cloning.h"
#include "deaths.h"
#include "exec.h"
#include "free.h"
#include "sharing.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* With any other flag, a child has more in common with its parent, or less. */
#define FORK_FLAGS \
	(CSIGNAL | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_PARENT_SETTID | CLONE_PIDFD)
#define SPAWN_FLAGS (CLONE_VM | CLONE_VFORK)

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
		      void *owner);

struct process *baton_add_process(struct process *parent)
{
	uint32_t *count = &baton_mailbox->status.process_count;

	if (*count == BATON_MAX_PROCESSES)
		baton_free_children("it starts more than 255 of them");

	baton_processes[*count] =
		(struct process){.parent = parent, .next_timer = NEVER, .alarm_deadline = NEVER};
	return &baton_processes[(*count)++];
}

struct process *baton_process_with_pid(pid_t pid)
{
	struct process *latest = NULL;

	for_each_process(process) {
		if (process->pid == pid)
			latest = process;
	}
	return latest;
}

static void before_child(struct thread *self)
{
	if (baton_are_children_free()) {
		baton_before_free_child(self);
		return;
	}

	if (baton_has_lost_mappings())
		baton_free_children("it has too many shared mappings");
	if ((uintptr_t)__builtin_frame_address(0) - THREADS_ADDRESS < THREADS_END - THREADS_ADDRESS)
		baton_free_children("it forks on the stack for signal handlers");

	baton_share_run_state();
	self->child = baton_spawn_context(self, BATON_ON_PROCESS);
	if (!self->child)
		baton_free_children("it has too many threads and processes at once");

	/* libc may yet wait for a lock, and the baton must not go to a child that is not there. */
	self->child->context.state = BATON_FINISHED;
}

static void prepare_child(const struct thread *self, struct thread *child)
{
	child->process = baton_add_process(baton_process);
	child->process->space = baton_new_space(baton_process->space & BATON_FOREIGN_SPACE);
	child->has_own_affinity = self->has_own_affinity;
	child->is_forking = self->is_forking;
	child->ignore_depth = self->ignore_depth;
	child->tid = 0;
}

static void note_pid(struct thread *child, pid_t pid)
{
	child->tid = pid;
	child->process->pid = pid;
}

/* The parent waits until this has parked, so its calls are still as they were. */
static void begin_forked_child(const struct thread *parent, struct thread *self)
{
	const void *stack = (const void *)(parent->context.stack_begin & LOCAL_ADDRESS_BITS);
	const size_t stack_size = parent->context.stack_size;

	for (self->depth = 0; self->depth < parent->depth; self->depth++) {
		self->calls[self->depth] = parent->calls[self->depth];
		self->calls[self->depth].stack_id = 0;
	}
	self->excess = parent->excess;
	self->pc = parent->pc;

	baton_process = self->process;
	baton_translates = true;
	baton_inherit_private_mappings(parent->process);
	note_pid(self, getpid());
	baton_become_main_thread(self);
	baton_drop_inherited_timers();
	baton_prepare_thinning();

	baton_wait(&self->context);
	baton_begin_segment(self, NULL);
	baton_enter_context(self, stack, stack_size);
}

/* What the child of posix_spawn() does first. Its system calls go to baton_call_before_exec(). */
static void begin_spawned_child(void)
{
	struct thread *parent = baton_this_thread;

	note_pid(parent->child, getpid());
	baton_dispatch_from_this_thread();
	baton_self = parent;
}

long baton_call_before_exec(struct thread *self, const struct syscall *call)
{
	const long *arguments = call->arguments;

	switch (call->number) {
	case SYS_rt_sigaction:
	case SYS_rt_sigprocmask:
		return baton_set_up_spawned_signals(call);
	case SYS_execve:
		return baton_execute_as(self->child, call);
	case SYS_openat:
		if (arguments[2] & (O_ACCMODE | O_CREAT | O_TRUNC))
			baton_preserve((int)arguments[0], (const char *)arguments[1], true);
		return baton_perform(call);
	default:
		return baton_perform(call);
	}
}

static long spawn(struct thread *self, const struct syscall *call)
{
	long pid;

	self->is_spawning = true;
	pid = baton_clone_in_same_memory(call, begin_spawned_child);
	baton_self = NULL;
	self->is_spawning = false;
	return pid;
}

static const struct wait wait_for_child = {.kind = BATON_FOR_CHILD, .deadline = NEVER};

/* After vfork(), the parent may count on its child having called exec. */
static void await_exec(struct thread *self, pid_t pid)
{
	const struct process *child = baton_process_with_pid(pid);
	struct wait wait = wait_for_child;

	wait.object = baton_process;
	baton_release_children();
	while (child && !child->has_ended && !child->has_executed)
		baton_sleep(self, wait);
	if (child)
		baton_order(self, BATON_ACQUIRES, child);
}

static long start_child(struct thread *self, const struct syscall *call, bool is_spawn)
{
	struct thread *child = self->child;
	long pid;

	prepare_child(self, child);
	pid = is_spawn ? spawn(self, call) : baton_clone_with_copy(call);
	if (!pid) {
		begin_forked_child(self, child);
		return 0;
	}

	self->child = NULL;
	if (pid < 0) {
		child->process->has_ended = true;
		baton_cancel_spawn(self, child);
		return pid;
	}

	note_pid(child, (pid_t)pid);
	child->context.state = BATON_READY;
	baton_await_first_answer(self, child);
	return pid;
}

long baton_clone(struct thread *self, const struct syscall *call)
{
	const long flags = call->number == SYS_clone ? call->arguments[0] : 0;
	const bool is_spawn =
		(flags & SPAWN_FLAGS) == SPAWN_FLAGS && call->arguments[1] && self->for_libc;
	long pid;

	if (flags & CLONE_THREAD) {
		baton_note_outside(BATON_OUTSIDE_THREAD);
		return baton_clone_in_same_memory(call, NULL);
	}

	if (!self->is_forking)
		before_child(self);
	if (baton_are_children_free())
		return baton_start_free_child(call);
	if (flags & ~(long)(FORK_FLAGS | (is_spawn ? SPAWN_FLAGS : 0)))
		baton_free_children("it calls clone() with flags that fork() does not use");

	pid = start_child(self, call, is_spawn);
	if (pid > 0 && call->number == SYS_vfork)
		await_exec(self, (pid_t)pid);
	return pid;
}

/* libc holds the allocator's locks around its system call, so the point has to come before. */
static void before_fork(void)
{
	CONTROLLED(self);

	if (self) {
		before_child(self);
		self->is_forking = true;
	}
}

static void after_fork_in_parent(void)
{
	CONTROLLED(self);

	if (!self)
		return;

	self->is_forking = false;
	if (self->child)
		baton_free_children("this machine has no syscall user dispatch");
	if (baton_are_children_free())
		baton_expect_children();
}

static void after_fork_in_child(void)
{
	CONTROLLED(self);

	if (self && self->tid == gettid()) {
		self->is_forking = false;
		baton_hold_alive_mutex(self);
	} else if (self) {
		baton_become_free();
	}
}

/* As the first to be registered, these run nearest to the system call. */
void baton_prepare_forks(void)
{
	static bool is_done;

	if (!__atomic_exchange_n(&is_done, true, __ATOMIC_RELAXED))
		REAL(__register_atfork)(before_fork, after_fork_in_parent, after_fork_in_child,
					NULL);
}

/* An allocator's handlers hold its locks, so they have to run between the point and the call. */
static bool is_of_allocator(void (*handler)(void))
{
	Dl_info own;
	Dl_info allocator;

	return dladdr((void *)handler, &own) && dladdr((void *)REAL(malloc), &allocator) &&
	       own.dli_fbase == allocator.dli_fbase;
}

INTERPOSE int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
				void *owner)
{
	if (!is_of_allocator(prepare))
		baton_prepare_forks();
	return REAL(__register_atfork)(prepare, parent, child, owner);
}

/* The child of a real vfork() would run hooks on its parent's memory. POSIX lets it be a fork. */
INTERPOSE pid_t vfork(void)
{
	const pid_t child = fork();
	CONTROLLED(self);

	if (self && child > 0)
		await_exec(self, child);
	return child;
}

/* This tells the program's own calls from that of posix_spawn(). */
INTERPOSE int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
	static _Alignas(64) char spare_stack[1 << 23];
	void *others[3];
	va_list list;

	va_start(list, argument);
	for (int index = 0; index < 3; index++)
		others[index] = va_arg(list, void *);
	va_end(list);

	if (baton_self && (flags & (CLONE_VM | CLONE_THREAD)) == CLONE_VM &&
	    !baton_are_children_free())
		baton_free_children("it starts one that shares all of its memory");

	/* The stack that it is given may have no room for the runtime and its signals. */
	if (baton_self && stack && !(flags & CLONE_VM))
		stack = spare_stack + sizeof(spare_stack);
	return REAL(clone)(function, stack, flags, argument, others[0], others[1], others[2]);
}

long baton_await_child(struct thread *self, const struct syscall *call)
{
	const bool is_waitid = call->number == SYS_waitid;
	struct wait wait = wait_for_child;
	struct syscall attempt = *call;
	long *options = &attempt.arguments[is_waitid ? 3 : 2];
	const bool waits = !(*options & WNOHANG);
	siginfo_t unwanted;

	wait.object = baton_process;
	wait.cancellable = true;
	*options |= WNOHANG;
	if (is_waitid && !attempt.arguments[2])
		attempt.arguments[2] = (long)&unwanted;

	for (;;) {
		long result;
		pid_t pid;

		baton_call_point(self, call->number);
		baton_order(self, BATON_RELEASES, &baton_process->has_ended);
		result = baton_perform(&attempt);
		if (result < 0)
			return result;

		/* Whether a free child has ended by now is a matter of real time. */
		if (baton_are_children_free())
			baton_note_outside(BATON_OUTSIDE_WAIT);

		pid = is_waitid ? ((const siginfo_t *)attempt.arguments[2])->si_pid : (pid_t)result;
		baton_touch_tasks(self, pid);
		if (pid && baton_process_with_pid(pid))
			baton_order(self, BATON_ACQUIRES, baton_process_with_pid(pid));
		if (pid || !waits)
			return result;

		if (baton_are_children_free())
			baton_expect_children();
		baton_test_cancel(self);
		baton_sleep(self, wait);
		if (baton_was_interrupted(self, true))
			return -EINTR;
	}
}
