// SPDX-License-Identifier: MIT OR GPL-2.0
#include "exec.h"
#include "../hooks/access.h"
#include "../hooks/addresses.h"
#include "../hooks/traps.h"
#include "../io/descriptors.h"
#include "../io/file_locks.h"
#include "../process/contexts.h"
#include "../process/modules.h"
#include "../sync/waits.h"
#include "../time/timers.h"
#include "deaths.h"
#include "executables.h"
#include "free.h"
#include "sharing.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Its value is "PID,CONTEXT,PRELOADED,PATH", where the path leads to the mailbox. */
#define EXEC_VARIABLE "BATON_EXECUTED_BY="
#define PRELOAD_VARIABLE "LD_PRELOAD="

#define MAX_VARIABLES 8192

/* The stack of posix_spawn()'s child is small. */
static char *variables[MAX_VARIABLES];
static char exec_variable[128];
static char preload_variable[PATH_MAX];

static bool is_variable(const char *entry, const char *name)
{
	return !strncmp(entry, name, strlen(name));
}

/* Of two values of LD_PRELOAD, the dynamic loader takes the last. */
static char **with_variables(char *const *given, const struct thread *thread, bool preloads)
{
	const char *other_libraries = "";
	size_t count = 0;

	for (; given && given[count]; count++) {
		if (count + 3 == MAX_VARIABLES)
			baton_free_children("it passes on too large an environment");
		if (is_variable(given[count], PRELOAD_VARIABLE))
			other_libraries = given[count] + strlen(PRELOAD_VARIABLE);
		variables[count] = given[count];
	}

	snprintf(preload_variable, sizeof(preload_variable), PRELOAD_VARIABLE "%s %s",
		 baton_mailbox->preload_path, other_libraries);
	snprintf(exec_variable, sizeof(exec_variable), EXEC_VARIABLE "%d,%d,%d,%s",
		 thread->process->pid, thread->context.id, preloads, baton_mailbox->own_path);
	if (preloads)
		variables[count++] = preload_variable;
	variables[count++] = exec_variable;
	variables[count] = NULL;
	return variables;
}

long baton_execute_as(struct thread *self, const struct syscall *call)
{
	const bool is_relative = call->number == SYS_execveat;
	struct syscall changed = *call;
	long *arguments = changed.arguments + is_relative;
	const bool has_runtime = baton_inspect_executable(
		is_relative ? (int)call->arguments[0] : AT_FDCWD, (const char *)arguments[0]);

	if (access(baton_mailbox->own_path, R_OK | W_OK))
		baton_free_children("it executes a program that could not reach Baton's memory");

	baton_mailbox->status.has_preloaded |= !has_runtime;
	arguments[2] = (long)with_variables((char *const *)arguments[2], self, !has_runtime);
	return baton_perform(&changed);
}

long baton_execute(struct thread *self, const struct syscall *call)
{
	if (baton_are_children_free())
		return baton_perform_unmodelled(self, call);

	baton_share_run_state();
	baton_sync_point(self, BATON_NOTIFY, 0, NULL, 0);
	baton_await_thread_exit();
	baton_publish_timers();
	return baton_execute_as(self, call);
}

/* A shell has a getenv() and an unsetenv() of its own, which do not work yet. */
static void remove_variables(char **first, size_t count)
{
	while ((*first = first[count]))
		first++;
}

struct thread *baton_attach_after_exec(void)
{
	char **entry = environ;
	struct thread *self;
	char *rest;
	bool is_preloaded;

	while (entry && *entry && !is_variable(*entry, EXEC_VARIABLE))
		entry++;
	if (!entry || !*entry || strtol(*entry + strlen(EXEC_VARIABLE), &rest, 10) != getpid() ||
	    getauxval(AT_SECURE))
		return NULL;

	self = &baton_threads[strtoul(rest + 1, &rest, 10) % BATON_MAX_CONTEXTS];
	is_preloaded = strtol(rest + 1, &rest, 10);
	baton_map_mailbox(open(rest + 1, O_RDWR | O_CLOEXEC));
	baton_attach_run_state();
	remove_variables(entry - is_preloaded, 1 + is_preloaded);

	baton_process = self->process;
	baton_process->space = baton_new_space(baton_note_new_program());
	baton_translates = true;
	return self;
}

void baton_resume_after_exec(struct thread *self)
{
	baton_become_main_thread(self);
	baton_inherit_alarm();
	baton_wait(&self->context);

	baton_end_other_threads(self, baton_process);
	baton_abandon_thread(self, self);
	self->detached = false;
	self->is_forking = false;
	self->events = 0;
	baton_start_main_thread(self);
	if (!baton_is_preloaded())
		baton_insert_traps();

	/* Descriptors have been closed, and the parent may be in vfork(). */
	baton_process->has_executed = true;
	baton_order(self, BATON_RELEASES, baton_process);
	baton_order(self, BATON_RELEASES, DESCRIPTORS);
	baton_wake_all(self, BATON_FOR_CHILD, baton_process->parent);
	baton_release_file_locks(self);
	baton_poll_waiters(self);
	baton_self = self;
}
