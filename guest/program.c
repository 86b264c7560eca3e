// SPDX-License-Identifier: MIT OR GPL-2.0
/* Runs a program as it comes. Init keeps out of its way, on the housekeeping CPU. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

/* Reads words that each end in a NUL, as a list that ends in NULL. It is never freed. */
static char **read_words(const char *path)
{
	const int file = open(path, O_RDONLY);
	struct stat status;
	size_t count = 0;
	size_t size;
	char **words;
	char *text;

	if (file < 0 || fstat(file, &status))
		fail("read the program's command");

	size = (size_t)status.st_size;
	words = (char **)calloc(size + 1, sizeof(*words) + 1);
	text = (char *)(words + size + 1);
	if (!words || read(file, text, size) != status.st_size)
		fail("read the program's command");

	for (size_t offset = 0; offset < size; offset += strlen(text + offset) + 1)
		words[count++] = text + offset;
	close(file);
	return words;
}

struct command {
	char **arguments;
	char **variables;
};

static __attribute__((noreturn)) void become(const struct command *command)
{
	open_standard_streams();
	start_on_first_cpu();
	setsid();

	if (!command->arguments[0])
		refuse_test("it has no name");

	execve(command->arguments[0], command->arguments, command->variables);
	refuse_test("%s", strerror(errno));
}

static void call(enum baton_call which, const char *action)
{
	errno = (int)-call_runtime(which, 0);
	if (errno)
		fail(action);
}

static pid_t launch(const struct command *command)
{
	const pid_t first = fork();

	if (first < 0)
		fail("fork the program's process");
	if (first == 0)
		become(command);
	return first;
}

/* Returns the first process's wait status, once those that it has left behind are gone too. */
static int reap(pid_t first)
{
	int result = 0;
	int status = 0;

	for (pid_t ended; (ended = waitpid(-1, &status, __WALL)) > 0 || errno == EINTR;)
		result = ended == first ? status : result;
	return result;
}

static void start_run(void)
{
	mailbox->phase = BATON_PHASE_THREADS;
	call(BATON_CALL_GATHER, "prepare the run");
	call(BATON_CALL_START, "start the run");
}

static void end_run(void)
{
	call(BATON_CALL_JOIN, "end the run");
	call_runtime(BATON_CALL_FORGET, 0);
	mailbox->phase = BATON_PHASE_CLEAN_UP;
}

static int run_from_main(const struct command *command)
{
	int status;

	start_run();
	status = reap(launch(command));
	end_run();
	return status;
}

/* `*first` is the program's first process, or 0 if that has ended. Returns its status then. */
static int run_from_thread(const struct command *command, pid_t *first)
{
	bool awaits_run = *first != 0;
	int status;

	if (!awaits_run) {
		mailbox->phase = BATON_PHASE_SETUP;
		call_runtime(BATON_CALL_LAUNCH, 0);
		*first = launch(command);
		awaits_run = call_runtime(BATON_CALL_AWAIT_THREAD, 0);
	}
	if (awaits_run && !mailbox->program.only_sets_up) {
		start_run();
		end_run();
		awaits_run = call_runtime(BATON_CALL_AWAIT_THREAD, 0);
	}

	mailbox->findings.awaits_run = awaits_run;
	if (awaits_run) {
		/* What a run has left behind has become init's. */
		while (waitpid(-1, NULL, __WALL | WNOHANG) > 0)
			continue;
		return 0;
	}

	status = reap(*first);
	*first = 0;
	return status;
}

void serve_program(void)
{
	const struct command command = {read_words(BATON_ARGUMENTS_PATH),
					read_words(BATON_ENVIRONMENT_PATH)};
	pid_t first = 0;

	move_to_cpu(housekeeping_cpu());
	for (;;) {
		const int status = mailbox->program.starts_at_thread
					   ? run_from_thread(&command, &first)
					   : run_from_main(&command);

		if (!first) {
			empty_scratch_folder();
			unpack_files(SCRATCH_FOLDER "/");
			reload_modules();
		}

		/* A program that could not be started has answered for itself. */
		if (request_is_open())
			reply(BATON_REPLY_RAN, status);
		await_request();
	}
}
