// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The test case that checks the runtime's hooks in a new kernel. Each exercise makes one ordinary
 * system call between two marks, and src/target/kernel/self_test/expectations.cpp says which
 * records that call has to leave. An exercise that the kernel's config rules out passes no mark.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "include/baton.h"

/* Timers are due within the time that belongs to a run, and are cancelled long before. */
#define TIMER_MS 500

/* The ring of a pipe of this size is too large for a slab. */
#define LARGE_PIPE_SIZE (1 << 20)

#define EXERCISE(name, call)       \
	do {                       \
		BATON_MARK(name);  \
		result = (call);   \
		BATON_MARK("end"); \
	} while (0)

/* The host judges a call by its records alone. */
static volatile long result;

static void exercise_locks(void)
{
	struct utsname names;
	sigset_t signals;

	EXERCISE("spin-lock", dup(STDIN_FILENO));
	EXERCISE("read-lock", waitpid(-1, NULL, WNOHANG));
	EXERCISE("write-lock", setpgid(0, 0));
	EXERCISE("read-semaphore", uname(&names));
	EXERCISE("write-semaphore", setdomainname("", 0));
	EXERCISE("rcu-reader", getppid());
	EXERCISE("spin-lock-irq", sigpending(&signals));
}

static void exercise_pipe(void)
{
	int ends[2];
	int waiting;

	if (pipe(ends))
		return;

	EXERCISE("mutex", ioctl(ends[0], FIONREAD, &waiting));
	EXERCISE("page-allocation", write(ends[1], "x", 1));
	EXERCISE("large-allocation", fcntl(ends[1], F_SETPIPE_SZ, LARGE_PIPE_SIZE));
	close(ends[1]);
	EXERCISE("free", close(ends[0]));
}

static void exercise_file(void)
{
	int file;

	EXERCISE("slab-allocation", file = creat("file", 0600));
	close(file);
	EXERCISE("call-rcu", unlink("file"));
}

static void exercise_timerfd(const struct itimerspec *soon)
{
	const int timer = timerfd_create(CLOCK_MONOTONIC, 0);

	if (timer < 0)
		return;

	EXERCISE("timerfd", timerfd_settime(timer, 0, soon, NULL));
	EXERCISE("timerfd-cancel", timerfd_settime(timer, 0, &(struct itimerspec){0}, NULL));
	EXERCISE("kfree-rcu", close(timer));
}

static void exercise_posix_timers(const struct itimerspec *soon)
{
	/* A timer that sends no signal is never queued. This signal is ignored by default. */
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer))
		return;

	EXERCISE("posix-timer", timer_settime(timer, 0, soon, NULL));
	timer_delete(timer);
}

static void exercise_terminal(void)
{
	const int master = posix_openpt(O_RDWR | O_NOCTTY);

	if (master >= 0 && !unlockpt(master) && open(ptsname(master), O_RDWR | O_NOCTTY) >= 0)
		EXERCISE("work", write(master, "x", 1));
}

static void exercise_connection(void)
{
	struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	const int server = socket(AF_INET, SOCK_STREAM, 0);
	const int client = socket(AF_INET, SOCK_STREAM, 0);
	const int on = 1;

	if (bind(server, (void *)&address, size) || listen(server, 1) ||
	    getsockname(server, (void *)&address, &size) || connect(client, (void *)&address, size))
		return;

	EXERCISE("spin-lock-bh", setsockopt(client, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	EXERCISE("timer", setsockopt(client, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on)));
}

static pid_t fork_and_wait(void)
{
	const pid_t child = (pid_t)syscall(SYS_fork);

	if (child == 0)
		_exit(0);
	return waitpid(child, NULL, 0);
}

static void exercise_all(void)
{
	const struct itimerspec soon = {.it_value.tv_nsec = TIMER_MS * 1000000L};

	exercise_locks();
	exercise_pipe();
	exercise_file();
	exercise_timerfd(&soon);
	exercise_posix_timers(&soon);
	exercise_terminal();
	exercise_connection();
}

void test_setup(void);
void test_thread1(void);

/*
 * A page fault would leave records of nearly every kind, so the set-up takes those first. Its marks
 * do nothing. It does not fork, which would make the process's pages read-only again.
 */
void test_setup(void)
{
	exercise_all();
}

void test_thread1(void)
{
	exercise_all();
	EXERCISE("fork", fork_and_wait());
}
