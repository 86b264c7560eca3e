/*
 * CVE-2015-7550, in the shape that a fuzzer gives its reproducers. It never ends: a worker forks
 * one process after another, and kills one that takes too long. Each hands its calls to a pool of
 * threads, and waits for a call only briefly, or for an asynchronous one not at all.
 */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <linux/keyctl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CALLS 3
#define ASYNCHRONOUS_CALL 1
#define CALL_MS 50
#define PROCESS_MS 5000

struct helper {
	bool exists;
	int call;
	atomic_int has_work;
	atomic_int is_idle;
};

static struct helper helpers[CALLS];
static atomic_int unfinished;
static long key = -1;

static void make_call(int call)
{
	static char payload[16];

	if (call == 0)
		key = syscall(SYS_add_key, "user", "k", "text", 4L, (long)KEY_SPEC_PROCESS_KEYRING);
	else if (call == 1)
		syscall(SYS_keyctl, KEYCTL_READ, key, payload, sizeof(payload));
	else
		syscall(SYS_keyctl, KEYCTL_REVOKE, key);
}

static long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void raise_flag(atomic_int *flag)
{
	*flag = 1;
	syscall(SYS_futex, flag, FUTEX_WAKE_PRIVATE, 1);
}

/* With no limit if that is 0. */
static void await_flag(atomic_int *flag, long limit_ms)
{
	const long end = milliseconds() + limit_ms;

	for (long left = limit_ms; !*flag && (!limit_ms || left > 0); left = end - milliseconds()) {
		const struct timespec time_out = {.tv_nsec = left * 1000000};

		syscall(SYS_futex, flag, FUTEX_WAIT_PRIVATE, 0, limit_ms ? &time_out : NULL);
	}
}

static void *help(void *argument)
{
	struct helper *helper = argument;

	for (;;) {
		await_flag(&helper->has_work, 0);
		helper->has_work = 0;
		make_call(helper->call);
		unfinished--;
		raise_flag(&helper->is_idle);
	}
	return NULL;
}

static struct helper *idle_helper(void)
{
	struct helper *helper = helpers;
	pthread_t thread;

	while (helper->exists && !helper->is_idle)
		helper++;
	if (!helper->exists)
		pthread_create(&thread, NULL, help, helper);

	helper->exists = true;
	helper->is_idle = 0;
	return helper;
}

static void make_calls(void)
{
	/* The threads are to share it. */
	syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, (long)KEY_SPEC_PROCESS_KEYRING, 1L);

	for (int call = 0; call < CALLS; call++) {
		struct helper *helper = idle_helper();

		helper->call = call;
		unfinished++;
		raise_flag(&helper->has_work);
		if (call != ASYNCHRONOUS_CALL)
			await_flag(&helper->is_idle, CALL_MS);
	}

	for (int tries = 0; tries < 100 && unfinished; tries++)
		usleep(1000);
}

static void work(void)
{
	for (;;) {
		const long start = milliseconds();
		const pid_t process = fork();

		if (process == 0) {
			make_calls();
			_exit(0);
		}

		while (waitpid(process, NULL, WNOHANG | __WALL) != process) {
			usleep(1000);
			if (milliseconds() - start > PROCESS_MS)
				kill(process, SIGKILL);
		}
	}
}

int main(void)
{
	if (fork() == 0)
		work();

	sleep(1000000);
	return 0;
}
