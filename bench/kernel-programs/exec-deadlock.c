/*
 * Commit 3e74fabd3971: an execve() waits for its tracer to reap a thread, with a lock that the
 * tracer needs to open the process's memory.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static int traced[2];

static void *ask_to_be_traced(void *unused)
{
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
		err(1, "ptrace");
	return NULL;
}

static void be_the_child(char *program)
{
	pthread_t thread;

	pthread_create(&thread, NULL, ask_to_be_traced, NULL);
	pthread_join(thread, NULL);

	close(traced[1]);
	execl(program, program, "done", NULL);
	err(1, "execl");
}

int main(int count, char **arguments)
{
	char path[32];
	pid_t child;

	if (count > 1)
		return 0;
	if (pipe(traced))
		err(1, "pipe");

	child = fork();
	if (child == 0)
		be_the_child(arguments[0]);

	close(traced[1]);
	if (read(traced[0], path, 1) != 0)
		err(1, "read");

	snprintf(path, sizeof(path), "/proc/%d/mem", child);
	close(open(path, O_RDONLY));
	while (waitpid(-1, NULL, __WALL) > 0)
		continue;
	return 0;
}
