/*
 * The sweep. Each attempt is a new process in an empty folder. Its threads start together, each on
 * a CPU of its own, after delays that move the others across the one that was preempted.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <locale.h>
#include <pthread.h>
#include <regex.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SWEEP_PASS 0
#define SWEEP_FAIL 1
#define SWEEP_SKIP 4

#define SWEEP_THREADS (sizeof(sweep_threads) / sizeof(*sweep_threads))
#define SWEEP_NS_PER_S 1000000000ll

/* A thread that sleeps takes long, but what is worth hitting lies near its start and its end. */
#define SWEEP_LONGEST_NS 5000000ll

/* A test that exits with SWEEP_SKIP in so many attempts, and never ends otherwise, means it. */
#define SWEEP_SKIPS_TO_BELIEVE 16

/* The bits for a bad page, an oops, a warning and a soft lockup. */
#define SWEEP_TAINTS (1 << 5 | 1 << 7 | 1 << 9 | 1 << 14)

/* Shared with each attempt's process. */
static struct sweep_times {
	int64_t delay[SWEEP_THREADS];
	int64_t duration[SWEEP_THREADS];
	int64_t start;
	unsigned int ready;
} *sweep_times;

static cpu_set_t sweep_cpus;
static regex_t sweep_regex;
static locale_t sweep_locale;
static int sweep_log = -1;
static long sweep_taints;
static char sweep_output[1 << 16];
static char sweep_reason[256];
static int sweep_has_run_through;

static __attribute__((noreturn)) void sweep_skip(const char *why)
{
	printf("ok 1 %s # SKIP %s\n", sweep_name, why);
	exit(SWEEP_SKIP);
}

static int64_t sweep_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SWEEP_NS_PER_S + now.tv_nsec;
}

static void sweep_pin(size_t index)
{
	size_t rank = index % (size_t)CPU_COUNT(&sweep_cpus);
	cpu_set_t own;

	CPU_ZERO(&own);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &sweep_cpus) && rank-- == 0)
			CPU_SET(cpu, &own);
	}
	sched_setaffinity(0, sizeof(own), &own);
}

static void *sweep_thread(void *argument)
{
	const size_t index = (size_t)argument;
	const int64_t delay = sweep_times->delay[index];
	const int64_t time_to_notice = 20000;
	int64_t start;

	sweep_pin(index);
	sweep_now();
	if (__atomic_add_fetch(&sweep_times->ready, 1, __ATOMIC_SEQ_CST) == SWEEP_THREADS)
		__atomic_store_n(&sweep_times->start, sweep_now() + time_to_notice,
				 __ATOMIC_SEQ_CST);

	while (!(start = __atomic_load_n(&sweep_times->start, __ATOMIC_SEQ_CST))) {
		if ((size_t)CPU_COUNT(&sweep_cpus) < SWEEP_THREADS)
			sched_yield();
	}
	while (sweep_now() < start + delay)
		continue;

	sweep_threads[index]();
	sweep_times->duration[index] = sweep_now() - start - delay;
	return NULL;
}

static __attribute__((noreturn)) void sweep_child(const char *folder, int output)
{
	pthread_t handles[SWEEP_THREADS];
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (chdir(folder) || dup2(output, 1) < 0 || dup2(output, 2) < 0)
		_exit(SWEEP_SKIP);

	/* What a test prints may depend on the numbers of its descriptors. */
	close(output);
	close(sweep_log);
	if (sweep_setup)
		sweep_setup();

	for (size_t index = 1; index < SWEEP_THREADS; index++) {
		if (pthread_create(&handles[index], NULL, sweep_thread, (void *)index))
			_exit(SWEEP_SKIP);
	}
	sweep_thread(NULL);
	for (size_t index = 1; index < SWEEP_THREADS; index++)
		pthread_join(handles[index], NULL);

	if (sweep_end)
		sweep_end();
	fflush(NULL);
	_exit(0);
}

/* Multiples of an irrational number fill the range evenly, however soon the sweep is stopped. */
static void sweep_plan(uint64_t step)
{
	static const uint32_t ratios[] = {0x9e3779b9, 0x6a09e667, 0xbb67ae85, 0xa54ff53a,
					  0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
	static int64_t spans[SWEEP_THREADS];
	int64_t earliest = 0;
	size_t followers = 0;

	for (size_t index = 0; index < SWEEP_THREADS; index++) {
		const int64_t last = sweep_times->duration[index];

		/* A thread that lost its CPU took far longer than it does. */
		if (!spans[index])
			spans[index] = last;
		else
			spans[index] += ((last < 2 * spans[index] ? last : 2 * spans[index]) -
					 spans[index]) /
					4;
		if (spans[index] > SWEEP_LONGEST_NS)
			spans[index] = SWEEP_LONGEST_NS;
	}

	for (size_t index = 0; index < SWEEP_THREADS; index++) {
		int64_t delay = 0;

		if (index != sweep_preempted) {
			const int64_t part = (uint32_t)(step * ratios[followers++]);

			delay = ((spans[sweep_preempted] + spans[index]) * part >> 32) -
				spans[index];
		}
		sweep_times->delay[index] = delay;
		earliest = delay < earliest ? delay : earliest;
	}

	for (size_t index = 0; index < SWEEP_THREADS; index++)
		sweep_times->delay[index] -= earliest;
	sweep_times->ready = 0;
	sweep_times->start = 0;
}

/* Far enough apart that the threads run in turn, which a test that can run here gets through. */
static void sweep_plan_in_turn(unsigned long first)
{
	for (size_t index = 0; index < SWEEP_THREADS; index++)
		sweep_times->delay[(first + index) % SWEEP_THREADS] =
			(int64_t)index * 4 * SWEEP_LONGEST_NS;
}

static long sweep_read_taints(void)
{
	FILE *file = sweep_watches_kernel ? fopen("/proc/sys/kernel/tainted", "r") : NULL;
	long taints = 0;

	if (!file)
		return 0;
	if (fscanf(file, "%ld", &taints) != 1)
		taints = 0;
	fclose(file);
	return taints & SWEEP_TAINTS;
}

static const char *sweep_kernel_complaint(void)
{
	static const char *const marks[] = {"BUG:",
					    "WARNING:",
					    "Oops",
					    "kernel BUG",
					    "UBSAN:",
					    "corruption",
					    "general protection fault"};
	const long old_taints = sweep_taints;
	const char *complaint = NULL;
	char line[8192];
	ssize_t size;

	while ((size = read(sweep_log, line, sizeof(line) - 1)) > 0 || (size && errno == EPIPE)) {
		line[size > 0 ? size : 0] = 0;
		line[strcspn(line, "\n")] = 0;
		for (size_t index = 0; !complaint && index < sizeof(marks) / sizeof(*marks);
		     index++) {
			if (!strstr(line, marks[index]) || !strchr(line, ';'))
				continue;
			snprintf(sweep_reason, sizeof(sweep_reason), "the kernel logged %.200s",
				 strchr(line, ';') + 1);
			complaint = sweep_reason;
		}
	}

	sweep_taints = sweep_read_taints();
	if (!complaint && sweep_taints != old_taints)
		return "the kernel became tainted";
	return complaint;
}

/* Returns 0 if the process had to be killed. */
static int sweep_await(pid_t child, int *status, const sigset_t *child_ended)
{
	const struct timespec limit = {.tv_sec = sweep_hang_seconds};

	while (waitpid(child, status, WNOHANG) == 0) {
		if (sigtimedwait(child_ended, NULL, &limit) < 0 && errno == EAGAIN) {
			kill(child, SIGKILL);
			return 0;
		}
	}
	return 1;
}

static int sweep_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status;
	(void)kind;
	(void)place;
	remove(path);
	return 0;
}

/* Reads all of the output, of which sweep_output has only the start. */
static int sweep_has_matching_line(FILE *output)
{
	char *line = NULL;
	size_t room = 0;
	int matches = 0;

	uselocale(sweep_locale);
	rewind(output);
	while (!matches && getline(&line, &room, output) > 0) {
		line[strcspn(line, "\n")] = 0;
		matches = !regexec(&sweep_regex, line, 0, NULL, 0);
	}
	uselocale(LC_GLOBAL_LOCALE);
	free(line);
	return matches;
}

static const char *sweep_judge(int ended, int status, FILE *output)
{
	const char *complaint = sweep_kernel_complaint();

	if (complaint)
		return complaint;
	if (!ended)
		return "the test hung";

	/* Once the threads have started, that status may be the work of the race. */
	if (WIFEXITED(status) && WEXITSTATUS(status) == SWEEP_SKIP) {
		if (!sweep_times->start)
			sweep_skip("the test cannot run here");
		if (!sweep_has_run_through)
			return NULL;
	}
	sweep_has_run_through = 1;

	if (status) {
		snprintf(sweep_reason, sizeof(sweep_reason), "the test %s %d",
			 WIFEXITED(status) ? "exited with" : "died of signal",
			 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
		return sweep_reason;
	}
	if (sweep_pattern && sweep_has_matching_line(output))
		return "the output matches the pattern";
	if (sweep_outcome && !strcmp(sweep_output, sweep_outcome))
		return "the test printed the outcome";
	return NULL;
}

/* Returns how the attempt failed, or NULL. */
static const char *sweep_attempt(const sigset_t *child_ended)
{
	const char *temporary = getenv("TMPDIR");
	const int output = memfd_create("output", 0);
	FILE *stream = output < 0 ? NULL : fdopen(output, "r");
	const char *reason;
	char folder[4096];
	int status = 0;
	ssize_t size;
	pid_t child;
	int ended;

	snprintf(folder, sizeof(folder), "%s/sweep-XXXXXX", temporary ? temporary : "/tmp");
	if (!stream || !mkdtemp(folder) || (child = fork()) < 0)
		sweep_skip(strerror(errno));
	if (child == 0)
		sweep_child(folder, output);

	ended = sweep_await(child, &status, child_ended);
	size = pread(output, sweep_output, sizeof(sweep_output) - 1, 0);
	sweep_output[size > 0 ? size : 0] = 0;
	nftw(folder, sweep_remove, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	reason = sweep_judge(ended, status, stream);
	fclose(stream);
	return reason;
}

static void sweep_prepare(sigset_t *child_ended)
{
	sched_getaffinity(0, sizeof(sweep_cpus), &sweep_cpus);
	if (CPU_COUNT(&sweep_cpus) < 2)
		sweep_skip("it needs two CPUs");

	sweep_times = mmap(NULL, sizeof(*sweep_times), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (sweep_times == MAP_FAILED)
		sweep_skip(strerror(errno));

	/* The pattern is in UTF-8, and the test keeps its own locale. */
	sweep_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	uselocale(sweep_locale);
	if (sweep_pattern && regcomp(&sweep_regex, sweep_pattern, REG_EXTENDED | REG_NOSUB))
		sweep_skip("the pattern does not compile");
	uselocale(LC_GLOBAL_LOCALE);

	sweep_taints = sweep_read_taints();
	if (sweep_watches_kernel) {
		sweep_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
		if (sweep_log < 0 || lseek(sweep_log, 0, SEEK_END) < 0)
			printf("# cannot read the kernel's log, so only its taints are watched\n");
	}

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(child_ended);
	sigaddset(child_ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, child_ended, NULL);
}

static void sweep_report(unsigned long attempt, const char *reason)
{
	printf("# attempt %lu: %s\n", attempt, reason);
	for (char *line = strtok(sweep_output, "\r\n"); line; line = strtok(NULL, "\r\n"))
		printf("#   %s\n", line);
}

int main(int count, char **arguments)
{
	const int64_t began = sweep_now();
	unsigned long attempts = 0;
	unsigned long hits = 0;
	double seconds = 30;
	int keep_going = 0;
	int verbose = 0;
	sigset_t child_ended;

	for (int option; (option = getopt(count, arguments, "kt:v")) != -1;) {
		keep_going |= option == 'k';
		verbose |= option == 'v';
		seconds = option == 't' ? atof(optarg) : seconds;
		if (option == '?' || !(seconds > 0)) {
			fprintf(stderr, "usage: %s [-t SECONDS] [-k] [-v]\n", arguments[0]);
			return SWEEP_FAIL;
		}
	}

	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("KTAP version 1\n1..1\n");
	sweep_prepare(&child_ended);

	do {
		const char *reason;

		sweep_plan((uint64_t)began / 1000 + attempts++);
		if (attempts > 1 && !sweep_has_run_through)
			sweep_plan_in_turn(attempts);
		if (verbose)
			printf("# trying\n");

		reason = sweep_attempt(&child_ended);
		if (reason && hits++ == 0)
			sweep_report(attempts, reason);
		else if (reason && verbose)
			printf("# attempt %lu: failed\n", attempts);
	} while ((keep_going || !hits) && sweep_now() - began < seconds * SWEEP_NS_PER_S &&
		 (sweep_has_run_through || hits || attempts < SWEEP_SKIPS_TO_BELIEVE));

	if (!sweep_has_run_through && !hits)
		sweep_skip("the test cannot run here");

	printf("# %lu of %lu attempts failed\n", hits, attempts);
	printf("%s 1 %s\n", hits ? "not ok" : "ok", sweep_name);
	return hits ? SWEEP_FAIL : SWEEP_PASS;
}
