// SPDX-License-Identifier: MIT OR GPL-2.0
#include "handlers.h"
#include "../children/forks.h"
#include "../children/free.h"
#include "../hooks/access.h"
#include "../hooks/stacks.h"
#include "../process/ending.h"

#define LAST_SIGNAL 64
#define HAS_RESTORER 0x04000000

/* The kernel's struct sigaction, which is not libc's. */
struct action {
	signal_handler *handler;
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

/* What the program has asked for. */
static struct action actions[LAST_SIGNAL + 1];
static uint64_t reserved;

/* Unwinders know a signal's frame by just these bytes, and gdb looks for them by this name. */
__asm__(".text\n"
	"	nop\n"
	".globl baton_sigaction_return\n"
	".hidden baton_sigaction_return\n"
	".type baton_sigaction_return, @function\n"
	"baton_sigaction_return:\n"
	"	movq $15, %rax\n"
	"	syscall\n"
	"	ud2\n"
	".size baton_sigaction_return, . - baton_sigaction_return\n");

static long exchange_action(int number, const struct action *action, struct action *old)
{
	return baton_syscall(SYS_rt_sigaction, number, (long)action, (long)old, SIGNAL_SET_SIZE);
}

static bool is_function(signal_handler *handler)
{
	return (uintptr_t)handler > (uintptr_t)SIG_IGN;
}

bool baton_has_handler(int number)
{
	return is_function(actions[number].handler);
}

static uint64_t present_mask(void)
{
	uint64_t mask = 0;

	baton_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&mask, SIGNAL_SET_SIZE);
	return mask;
}

static void call_handler(int number, siginfo_t *cause, void *state)
{
	signal_handler *handler = actions[number].handler;

	if (actions[number].flags & SA_RESETHAND) {
		actions[number] = (struct action){0};
		if (!(reserved & signal_bit(number)))
			exchange_action(number, &actions[number], NULL);
	}
	if (is_function(handler))
		handler(number, cause, state);
}

static void note_handler(struct thread *self, enum baton_signal_step step)
{
	baton_note_value(&self->context, BATON_SIGNAL, self->context.id, step);
}

/* The thread may be in the middle of a hook, or of a wait for a lock. */
static void run_handler(struct thread *self, int number, siginfo_t *cause, ucontext_t *state)
{
	struct thread *const outer = baton_self;
	struct baton_context *context = &self->context;
	const bool restarts = actions[number].flags & SA_RESTART;
	const struct signals before = self->signals;
	const struct baton_lock wanted = context->wanted;
	const uint32_t lock_depth = context->lock_depth;
	const uint64_t pc = self->pc;
	const uintptr_t site = self->site;
	const bool for_libc = self->for_libc;
	const int error = errno;

	baton_self = NULL;
	self->signals.is_expected = false;
	self->signals.blocked = present_mask();
	context->wanted.address = 0;
	context->lock_depth = 0;
	baton_flush_calls(self);
	baton_order(self, BATON_ACQUIRES, SIGNALS);
	note_handler(self, BATON_HANDLER_BEGINS);

	baton_self = self;
	call_handler(number, cause, state);
	baton_self = NULL;

	/* The handler may have forked, and this be the child. */
	if (!baton_this_thread)
		return;
	if (baton_this_thread != self)
		baton_free_children("a child returns from the signal handler that forked it");

	if (errno != error)
		baton_unchecked_access(self, &errno, sizeof(errno), BATON_WRITE);
	note_handler(self, BATON_HANDLER_ENDS);
	context->wanted = wanted;
	context->lock_depth = lock_depth;
	self->pc = pc;
	self->site = site;
	self->for_libc = for_libc;
	self->signals.blocked = *(const uint64_t *)&state->uc_sigmask;
	self->signals.is_expected = before.is_expected;
	self->signals.was_handled = true;
	self->signals.forbids_restart = before.forbids_restart || !restarts;
	baton_self = outer;
}

static bool is_fault(int number, const siginfo_t *cause)
{
	return cause->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
				      number == SIGILL || number == SIGTRAP || number == SIGSYS);
}

/* Two signals are the answers to a write of the thread's own. A free child is a loss already. */
static bool is_from_run(int number, const siginfo_t *cause)
{
	return number == SIGPIPE || number == SIGXFSZ || number == SIGCHLD ||
	       (cause->si_code <= 0 && cause->si_code != SI_TIMER &&
		baton_process_with_pid(cause->si_pid));
}

static void trampoline(int number, siginfo_t *cause, void *state)
{
	struct thread *self = baton_this_thread;

	if (!self) {
		call_handler(number, cause, state);
	} else if (self->signals.is_expected || is_fault(number, cause)) {
		run_handler(self, number, cause, state);
	} else {
		if (!is_from_run(number, cause))
			baton_note_outside(BATON_OUTSIDE_SIGNAL);
		baton_queue_signal(self, cause);
	}
}

void baton_forward_reserved_signal(int number, siginfo_t *cause, void *state)
{
	if (baton_has_handler(number))
		trampoline(number, cause, state);
	else if (!actions[number].handler || is_fault(number, cause))
		baton_die_of_signal(number, cause, state);
}

/* The trampoline resets a handler itself, as it may get a signal once to queue it and once more. */
static struct action with_trampoline(struct action action)
{
	if (!is_function(action.handler))
		return action;

	return (struct action){trampoline,
			       (action.flags | SA_SIGINFO | HAS_RESTORER) &
				       ~(unsigned long)SA_RESETHAND,
			       baton_sigaction_return, action.mask & ~reserved};
}

static long set_action(int number, const struct action *action, struct action *old)
{
	const struct action wanted = action ? *action : (struct action){0};
	const struct action installed = with_trampoline(wanted);
	struct action previous = {.handler = trampoline};
	long error = 0;

	if (!(reserved & signal_bit(number)))
		error = exchange_action(number, action ? &installed : NULL, &previous);
	if (error)
		return error;

	if (old)
		*old = previous.handler == trampoline ? actions[number] : previous;
	if (action && wanted.handler != trampoline)
		actions[number] = wanted;
	return 0;
}

static bool is_of_program(int number)
{
	return number >= 1 && number <= LAST_SIGNAL && number != SIGNAL_OF_CANCEL &&
	       number != SIGNAL_OF_SETXID;
}

long baton_set_action(struct thread *self, const struct syscall *call)
{
	const int number = (int)call->arguments[0];

	if (!is_of_program(number) || call->arguments[3] != SIGNAL_SET_SIZE)
		return baton_perform(call);

	if (baton_run->context_count > 1 && !self->is_forking)
		baton_named_point(self, "rt_sigaction", &actions[number]);
	if (call->arguments[1])
		baton_order(self, 0, SIGNALS);
	return set_action(number, (const struct action *)call->arguments[1],
			  (struct action *)call->arguments[2]);
}

void baton_adopt_handlers(void)
{
	for (int number = 1; number <= LAST_SIGNAL; number++) {
		struct action present = {0};

		if (is_of_program(number) && !(reserved & signal_bit(number)) &&
		    !exchange_action(number, NULL, &present) && is_function(present.handler))
			set_action(number, &present, NULL);
	}
}

void baton_reserve_signal(int number, signal_handler *handler)
{
	const struct action own = {handler, SA_SIGINFO | SA_NODEFER | HAS_RESTORER,
				   baton_sigaction_return, 0};

	reserved |= signal_bit(number);
	exchange_action(number, &own, &actions[number]);
}

long baton_perform_with_signals(struct thread *self, const struct syscall *call)
{
	long result;

	__atomic_store_n(&self->signals.is_expected, true, __ATOMIC_RELAXED);
	result = baton_perform(call);
	__atomic_store_n(&self->signals.is_expected, false, __ATOMIC_RELAXED);
	return result;
}

uint64_t baton_set_mask(struct thread *self, uint64_t mask)
{
	uint64_t old = 0;

	mask &= ~(reserved | signal_bit(SIGKILL) | signal_bit(SIGSTOP));
	self->signals.blocked = mask;
	baton_perform_with_signals(
		self, &(struct syscall){SYS_rt_sigprocmask,
					{SIG_SETMASK, (long)&mask, (long)&old, SIGNAL_SET_SIZE},
					NULL});
	return old;
}

/*
 * A signal may come up to the last moment before it is blocked. Only libc blocks its own signals
 * too, and only for a moment, in which a fatal one is merely put off.
 */
static void before_blocking(struct thread *self, uint64_t signals)
{
	const bool is_of_libc = signals & signal_bit(SIGNAL_OF_CANCEL);

	for (int number = 1; number <= LAST_SIGNAL && baton_run->context_count > 1; number++) {
		if ((signals & signal_bit(number)) && (baton_has_handler(number) || !is_of_libc) &&
		    !self->is_forking) {
			baton_named_point(self, "rt_sigprocmask", NULL);
			baton_take_signals(self);
			return;
		}
	}
}

static uint64_t changed_mask(uint64_t before, int how, uint64_t given)
{
	return how == SIG_SETMASK ? given : how == SIG_BLOCK ? before | given : before & ~given;
}

long baton_set_up_spawned_signals(const struct syscall *call)
{
	const long *arguments = call->arguments;
	uint64_t *saved = (uint64_t *)&call->state->uc_sigmask;

	if (call->number == SYS_rt_sigaction)
		return arguments[1] && (reserved & signal_bit((int)arguments[0]))
			       ? 0
			       : baton_perform(call);

	if (arguments[2])
		*(uint64_t *)arguments[2] = *saved;
	if (arguments[1])
		*saved = changed_mask(*saved, (int)arguments[0], *(const uint64_t *)arguments[1]) &
			 ~reserved;
	return 0;
}

long baton_change_mask(struct thread *self, const struct syscall *call)
{
	const int how = (int)call->arguments[0];
	const uint64_t *given = (const uint64_t *)call->arguments[1];
	uint64_t *old = (uint64_t *)call->arguments[2];

	/* The return from the runtime's handler installs this one. */
	uint64_t *saved = (uint64_t *)&call->state->uc_sigmask;
	const uint64_t before = *saved;
	uint64_t mask;

	if (!given || call->arguments[3] != SIGNAL_SET_SIZE)
		return baton_perform(call);
	if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
		return -EINVAL;

	mask = changed_mask(before, how, *given);
	if (old)
		*old = before;
	before_blocking(self, mask & ~before);
	if (mask != before)
		baton_order(self, 0, SIGNALS);
	baton_set_mask(self, mask);
	*saved = mask & ~reserved;
	return 0;
}

long baton_set_signal_stack(struct thread *self __attribute__((unused)), const struct syscall *call)
{
	const long error = baton_perform(call);

	/* As with the mask. */
	if (!error && call->arguments[0])
		baton_syscall(SYS_sigaltstack, 0, (long)&call->state->uc_stack, 0, 0);
	return error;
}

/* Another thread may be in the middle of this, so a slot is taken first, and filled in last. */
bool baton_queue_signal(struct thread *thread, const siginfo_t *cause)
{
	struct signals *signals = &thread->signals;
	const uint64_t bit = signal_bit(cause->si_signo);
	siginfo_t unmarked = *cause;
	siginfo_t *slot;

	if (__atomic_load_n(&signals->put, __ATOMIC_RELAXED) - signals->taken >=
	    MAX_QUEUED_SIGNALS - 1)
		return false;

	/* As in the kernel, only real-time signals queue up. */
	if (cause->si_signo < SIGNAL_OF_CANCEL &&
	    (__atomic_fetch_or(&signals->queued, bit, __ATOMIC_RELAXED) & bit))
		return true;

	slot = &thread->signal_queue[__atomic_fetch_add(&signals->put, 1, __ATOMIC_RELAXED) %
				     MAX_QUEUED_SIGNALS];
	unmarked.si_signo = 0;
	*slot = unmarked;
	__atomic_store_n(&slot->si_signo, cause->si_signo, __ATOMIC_RELEASE);

	/* Its next access has to reach the runtime, even at a hot site. */
	thread->until_sample = 1;
	return true;
}

void baton_take_queued_signals(struct thread *self)
{
	struct signals *signals = &self->signals;

	while (self->wait.kind == BATON_NOT_WAITING && !self->is_forking) {
		siginfo_t *slot = &self->signal_queue[signals->taken % MAX_QUEUED_SIGNALS];
		const int number = __atomic_load_n(&slot->si_signo, __ATOMIC_ACQUIRE);
		const siginfo_t cause = *slot;

		if (!number)
			return;

		slot->si_signo = 0;
		signals->taken++;
		__atomic_fetch_and(&signals->queued, ~signal_bit(number), __ATOMIC_RELAXED);
		baton_perform_with_signals(self, &(struct syscall){SYS_rt_tgsigqueueinfo,
								   {baton_process->pid, self->tid,
								    number, (long)&cause},
								   NULL});
	}
}
