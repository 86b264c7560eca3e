// SPDX-License-Identifier: MIT OR GPL-2.0
#include "outside.h"
#include "../hooks/access.h"
#include "../process/affinity.h"
#include "../sync/waits.h"
#include "../time/clock.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void note_if_controlled(enum baton_outside what)
{
	if (baton_self)
		baton_note_outside(what);
}

static bool has_happened(enum baton_outside what)
{
	return baton_mailbox->status.outside & what;
}

bool baton_has_children(void)
{
	const int saved = errno;
	siginfo_t ended = {0};
	bool any;

	if (!has_happened(BATON_OUTSIDE_CHILD))
		return false;

	any = !waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
	errno = saved;

	for_each_thread(thread) {
		if (thread->wait.kind == BATON_FOR_CHILD)
			return true;
	}
	return any && !ended.si_pid;
}

static bool has_handler(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL &&
	       action.sa_handler != SIG_IGN;
}

/*
 * Whether the program has called timer_create(). An alarm() without a handler does not count: it is
 * a test's watchdog, and no reason to put off the report of a deadlock.
 */
static bool has_waking_timer;
/* Its address is the object through which sending a signal happens before receiving it. */
static char signal_order;

static bool has_awaited_alarm;
static uint64_t signals_sent;

static struct itimerval alarm_setting(void)
{
	struct itimerval setting = {0};

	getitimer(ITIMER_REAL, &setting);
	return setting;
}

static bool is_alarm_to_come(void)
{
	const struct itimerval setting = alarm_setting();
	sigset_t pending;

	return timerisset(&setting.it_value) ||
	       (!sigpending(&pending) && sigismember(&pending, SIGALRM));
}

bool baton_expects_signal(void)
{
	return has_waking_timer || has_happened(BATON_OUTSIDE_SIGNAL) ||
	       (has_happened(BATON_OUTSIDE_TIMER) &&
		(has_handler(SIGALRM) || (has_awaited_alarm && is_alarm_to_come())));
}

static void become_uncontrolled(void)
{
	if (!baton_this_thread)
		return;

	baton_self = NULL;
	baton_this_thread = NULL;
	baton_restore_affinity();
}

/* The first handler to be registered is the first to run in the child, before any hook does. */
void baton_prepare_for_forks(void)
{
	pthread_atfork(NULL, NULL, become_uncontrolled);
}

INTERPOSE pid_t fork(void)
{
	note_if_controlled(BATON_OUTSIDE_CHILD);
	return REAL(fork)();
}

/* The child of a real vfork() would run hooks on its parent's memory. POSIX lets it be a fork. */
INTERPOSE pid_t vfork(void)
{
	return fork();
}

#define SPAWN_CALL(name)                                                                     \
	INTERPOSE int name(pid_t *child, const char *path,                                   \
			   const posix_spawn_file_actions_t *actions,                        \
			   const posix_spawnattr_t *attributes, char *const arguments[],     \
			   char *const environment[])                                        \
	{                                                                                    \
		note_if_controlled(BATON_OUTSIDE_CHILD);                                     \
		return REAL(name)(child, path, actions, attributes, arguments, environment); \
	}

SPAWN_CALL(posix_spawn)
SPAWN_CALL(posix_spawnp)

INTERPOSE int system(const char *command)
{
	note_if_controlled(BATON_OUTSIDE_CHILD);
	return REAL(system)(command);
}

INTERPOSE FILE *popen(const char *command, const char *mode)
{
	note_if_controlled(BATON_OUTSIDE_CHILD);
	return REAL(popen)(command, mode);
}

static bool await(struct thread *self, enum baton_wait_kind kind, uint64_t deadline)
{
	const struct wait wait = {
		.kind = kind,
		.deadline = deadline,
		.cancellable = true,
		.takes_signals = kind == BATON_FOR_SIGNAL,
	};

	baton_test_cancel(self);
	return baton_sleep(self, wait);
}

static bool waits_for_child(const struct thread *self, int options)
{
	return self && !(options & WNOHANG);
}

static pid_t wait_for_child(struct thread *self, pid_t which, int *status, int options,
			    struct rusage *usage)
{
	pid_t child;

	if (!waits_for_child(self, options))
		return REAL(wait4)(which, status, options, usage);

	while (!(child = REAL(wait4)(which, status, options | WNOHANG, usage)))
		await(self, BATON_FOR_CHILD, NEVER);
	return child;
}

#define WAIT_CALL(name, parameters, ...)                  \
	INTERPOSE pid_t name parameters                   \
	{                                                 \
		CONTROLLED(self);                         \
                                                          \
		return wait_for_child(self, __VA_ARGS__); \
	}

WAIT_CALL(wait, (int *status), -1, status, 0, NULL)
WAIT_CALL(waitpid, (pid_t which, int *status, int options), which, status, options, NULL)
WAIT_CALL(wait3, (int *status, int options, struct rusage *usage), -1, status, options, usage)
WAIT_CALL(wait4, (pid_t which, int *status, int options, struct rusage *usage), which, status,
	  options, usage)

INTERPOSE int waitid(idtype_t sort, id_t which, siginfo_t *answer, int options)
{
	CONTROLLED(self);
	siginfo_t unwanted;
	int result;

	if (!waits_for_child(self, options))
		return REAL(waitid)(sort, which, answer, options);

	answer = answer ?: &unwanted;
	while (!(result = REAL(waitid)(sort, which, answer, options | WNOHANG)) && !answer->si_pid)
		await(self, BATON_FOR_CHILD, NEVER);
	return result;
}

INTERPOSE unsigned int alarm(unsigned int seconds)
{
	if (seconds)
		note_if_controlled(BATON_OUTSIDE_TIMER);
	return REAL(alarm)(seconds);
}

INTERPOSE int setitimer(__itimer_which_t which, const struct itimerval *setting,
			struct itimerval *old)
{
	note_if_controlled(BATON_OUTSIDE_TIMER);
	return REAL(setitimer)(which, setting, old);
}

INTERPOSE int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
	note_if_controlled(BATON_OUTSIDE_TIMER);
	has_waking_timer = true;
	return REAL(timer_create)(clock, event, timer);
}

static void before_signal(struct thread *self, int number)
{
	if (!self || !number)
		return;

	baton_sync_point(self, BATON_NOTIFY, 0, NULL, 0);
	baton_order(self, BATON_RELEASES, &signal_order);
	signals_sent++;
	for_each_thread(thread) {
		const struct wait *wait = &thread->wait;

		if (wait->kind != BATON_NOT_WAITING && wait->takes_signals && !wait->notified)
			baton_wake(self, thread, BATON_BY_CONTEXT);
	}

	if (has_handler(number))
		baton_note_outside(BATON_OUTSIDE_SIGNAL);
}

INTERPOSE int pthread_kill(pthread_t handle, int number)
{
	CONTROLLED(self);

	before_signal(self, number);
	return REAL(pthread_kill)(handle, number);
}

INTERPOSE int kill(pid_t which, int number)
{
	CONTROLLED(self);

	before_signal(self, number);
	return REAL(kill)(which, number);
}

INTERPOSE int pthread_sigqueue(pthread_t handle, int number, const union sigval value)
{
	CONTROLLED(self);

	before_signal(self, number);
	return REAL(pthread_sigqueue)(handle, number, value);
}

INTERPOSE int sigqueue(pid_t which, int number, const union sigval value)
{
	CONTROLLED(self);

	before_signal(self, number);
	return REAL(sigqueue)(which, number, value);
}

static int wait_for_signal(struct thread *self, const sigset_t *set, siginfo_t *cause,
			   uint64_t deadline)
{
	const struct timespec no_time = {0};
	int number;

	has_awaited_alarm |= sigismember(set, SIGALRM) == 1;
	baton_sync_point(self, BATON_WAIT, 0, NULL, 0);
	while ((number = REAL(sigtimedwait)(set, cause, &no_time)) < 0 && errno == EAGAIN &&
	       await(self, BATON_FOR_SIGNAL, deadline))
		continue;

	baton_order(self, BATON_ACQUIRES, &signal_order);
	return number;
}

INTERPOSE int sigtimedwait(const sigset_t *set, siginfo_t *cause, const struct timespec *span)
{
	CONTROLLED(self);

	if (!self)
		return REAL(sigtimedwait)(set, cause, span);
	return wait_for_signal(self, set, cause, baton_deadline_in(span));
}

INTERPOSE int sigwaitinfo(const sigset_t *set, siginfo_t *cause)
{
	CONTROLLED(self);

	return self ? wait_for_signal(self, set, cause, NEVER) : REAL(sigwaitinfo)(set, cause);
}

INTERPOSE int sigwait(const sigset_t *set, int *number)
{
	CONTROLLED(self);

	if (!self)
		return REAL(sigwait)(set, number);

	*number = wait_for_signal(self, set, NULL, NEVER);
	return *number < 0 ? errno : 0;
}

static bool is_single_alarm_ahead(void)
{
	const struct itimerval setting = alarm_setting();

	return timerisset(&setting.it_value) && !timerisset(&setting.it_interval) &&
	       has_handler(SIGALRM);
}

/* The runtime does not see handlers run, so pause() returns whenever one may have run. */
INTERPOSE int pause(void)
{
	CONTROLLED(self);
	const uint64_t earlier_signals = signals_sent;

	if (!self)
		return REAL(pause)();

	do
		await(self, BATON_FOR_SIGNAL, NEVER);
	while (signals_sent == earlier_signals && !has_happened(BATON_OUTSIDE_CHILD) &&
	       is_single_alarm_ahead());
	baton_test_cancel(self);
	errno = EINTR;
	return -1;
}
