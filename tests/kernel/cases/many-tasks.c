/* Sixteen threads in four processes, on several CPUs. Prints the kernel's record of who ran when.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESSES 4
#define THREADS 4
#define TRACING "/sys/kernel/tracing"

static int counter;

static void set(const char *path, const char *value)
{
	const int file = open(path, O_WRONLY | O_TRUNC);

	if (write(file, value, strlen(value)) < 0)
		err(1, "%s", path);
	close(file);
}

static void *count(void *number)
{
	cpu_set_t cpu;

	CPU_ZERO(&cpu);
	CPU_SET((uintptr_t)number % 5, &cpu);
	if (sched_setaffinity(0, sizeof(cpu), &cpu))
		err(1, "sched_setaffinity");

	for (int step = 0; step < 3; step++) {
		eventfd_write(counter, 1);
		sched_yield();
	}
	return NULL;
}

static void be_a_process(uintptr_t first)
{
	pthread_t threads[THREADS];

	for (uintptr_t index = 1; index < THREADS; index++)
		pthread_create(&threads[index], NULL, count, (void *)(first + index));
	count((void *)first);
	for (int index = 1; index < THREADS; index++)
		pthread_join(threads[index], NULL);
	_exit(0);
}

void test_setup(void)
{
	counter = eventfd(0, 0);
	mount("tracefs", TRACING, "tracefs", 0, NULL);
	set(TRACING "/tracing_on", "0");
	set(TRACING "/trace_clock", "counter");
	set(TRACING "/trace", "");
	set(TRACING "/events/sched/sched_switch/enable", "1");
}

void test_thread1(void)
{
	prctl(PR_SET_NAME, "crowd");
	set(TRACING "/tracing_on", "1");
	for (uintptr_t index = 0; index < PROCESSES; index++) {
		if (fork() == 0)
			be_a_process(index * THREADS);
	}

	while (wait(NULL) > 0)
		continue;
	set(TRACING "/tracing_on", "0");
}

void test_thread2(void)
{
	eventfd_write(counter, 1);
}

void test_end(void)
{
	const int trace = open(TRACING "/trace", O_RDONLY);
	char text[4096];
	eventfd_t total;

	for (ssize_t size; (size = read(trace, text, sizeof(text))) > 0;)
		write(STDOUT_FILENO, text, size);
	if (eventfd_read(counter, &total) || total != 3 * PROCESSES * THREADS + 1)
		errx(1, "a write was lost");
}
