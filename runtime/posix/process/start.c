// SPDX-License-Identifier: MIT OR GPL-2.0
#include "start.h"
#include "../children/exec.h"
#include "../children/forks.h"
#include "../children/sharing.h"
#include "../children/tasks.h"
#include "../hooks/heap.h"
#include "../hooks/thinning.h"
#include "../hooks/traps.h"
#include "../io/descriptors.h"
#include "../io/file_times.h"
#include "../signals/handlers.h"
#include "../sync/libc_objects.h"
#include "../sync/waits.h"
#include "affinity.h"
#include "ending.h"
#include "modules.h"
#include "threads.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const volatile uint64_t version __attribute__((section(".baton"))) = BATON_POSIX_VERSION;

static void end_with_the_host(int number)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): it takes no lock and allocates nothing. */
	baton_end_descendants();
	_exit(128 + number);
}

/* Returns in each run, and never in the server. */
static void serve(int socket)
{
	const sighandler_t usual = signal(SIGTERM, end_with_the_host);
	int status = (int)version;
	char request;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	while (write(socket, &status, sizeof(status)) > 0 && read(socket, &request, 1) == 1) {
		pid_t run;
		pid_t ended;

		baton_prepare_traps();
		run = REAL(fork)();
		if (run < 0)
			baton_give_up("baton: cannot fork a run");

		if (run == 0) {
			setpgid(0, 0);
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			signal(SIGTERM, usual);
			close(socket);
			return;
		}

		do
			ended = waitpid(-1, &status, 0);
		while (ended != run && (ended > 0 || errno == EINTR));

		/* Those in its group all get the signal at once, so none can go on forking. */
		baton_syscall(SYS_kill, -run, SIGKILL, 0, 0);
		baton_end_descendants();
	}
	_exit(0);
}

static void begin_run(void)
{
	baton_mailbox->status.pid = getpid();

	/* An uncontrolled run is the program as it is outside Baton. */
	if (baton_mailbox->plan.policy == BATON_POLICY_UNCONTROLLED)
		return;

	if (baton_has_own_allocator)
		baton_note_outside(BATON_OUTSIDE_ALLOCATOR);

	baton_pin_to_one_cpu();
	baton_run->executor = (const struct baton_executor *)EXECUTOR_ADDRESS;
	baton_run->plan = &baton_mailbox->plan;
	baton_run->trace = &baton_mailbox->status.trace;
	baton_run->records = (struct baton_record *)(baton_mailbox + 1);
	baton_run->capacity = baton_mailbox->capacity;
	baton_begin_run(baton_run);

	/* There is only the main thread to start with, whoever the plan would like first. */
	baton_run->holder = 0;
	baton_process = baton_add_process(NULL);
	baton_process->pid = (pid_t)baton_mailbox->status.pid;

	baton_become_main_thread(baton_add_thread());
	baton_start_main_thread(baton_threads);
	baton_self = baton_threads;
}

static void prepare_program(void)
{
	if (!baton_probe_libc_objects()) {
		errno = ENOTSUP;
		baton_give_up("baton: cannot read the pthread objects of this C library");
	}

	baton_scan_modules();
	baton_prepare_heap();
	baton_prepare_threads();
	baton_prepare_forks();
	baton_prepare_thinning();
	baton_catch_syscalls();
	baton_catch_traps();
	baton_adopt_handlers();
	baton_catch_signals();
}

void baton_take_control(void)
{
	static bool tried;
	struct thread *executing;
	const char *setting;
	char *rest;
	int socket;

	if (__atomic_exchange_n(&tried, true, __ATOMIC_RELAXED))
		return;

	baton_find_all_reals();
	executing = baton_attach_after_exec();
	if (executing) {
		prepare_program();
		baton_resume_after_exec(executing);
		return;
	}

	setting = secure_getenv(BATON_POSIX_VARIABLE);
	if (!setting)
		return;

	baton_map_mailbox((int)strtol(setting, &rest, 10));
	socket = (int)strtol(rest + 1, NULL, 10);
	unsetenv(BATON_POSIX_VARIABLE);
	unsetenv("LD_BIND_NOW");

	/* As on a terminal, so that a run that crashes does not lose what it has printed. */
	fflush(stdout);
	setvbuf(stdout, NULL, _IOLBF, 0);

	baton_reserve_run_state();
	baton_save_affinity();
	baton_note_output_channel();
	baton_note_real_start();
	prepare_program();

	baton_is_debugged = socket < 0;
	if (!baton_is_debugged)
		serve(socket);
	begin_run();
}

/* For a program that has no instrumented code to call baton_hook_start(). */
__attribute__((constructor(101))) static void take_control_anyway(void)
{
	baton_take_control();
}
