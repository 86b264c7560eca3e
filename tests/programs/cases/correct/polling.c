// Waiting for an eventfd with read, poll, select and epoll: a short limit expires and a generous
// one does not. A timerfd fires no sooner than it was set to.
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static int event;

static int wait_by_poll(int descriptor, int milliseconds)
{
	struct pollfd entry = {.fd = descriptor, .events = POLLIN};

	return poll(&entry, 1, milliseconds);
}

static int wait_by_select(int descriptor, int milliseconds)
{
	struct timeval limit = {milliseconds / 1000, milliseconds % 1000 * 1000};
	fd_set readable;
	int count;

	FD_ZERO(&readable);
	FD_SET(descriptor, &readable);
	count = select(descriptor + 1, &readable, NULL, NULL, &limit);
	assert(count == !!FD_ISSET(descriptor, &readable));
	return count;
}

static int wait_by_epoll(int descriptor, int milliseconds)
{
	struct epoll_event entry = {.events = EPOLLIN};
	int epoll = epoll_create1(0);
	int count;

	epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &entry);
	count = epoll_wait(epoll, &entry, 1, milliseconds);
	close(epoll);
	return count;
}

static uint64_t read_count(int descriptor)
{
	uint64_t count;

	assert(read(descriptor, &count, sizeof(count)) == sizeof(count));
	return count;
}

static void *raise_event(void *unused)
{
	assert(eventfd_write(event, 7) == 0);
	return unused;
}

static void receive_event(int (*wait)(int, int))
{
	pthread_t thread;

	assert(wait(event, 5) == 0);
	pthread_create(&thread, NULL, raise_event, NULL);
	assert(wait(event, 5000) == 1);
	assert(read_count(event) == 7);
	pthread_join(thread, NULL);
}

static long long nanoseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void wait_for_timer(void)
{
	struct itimerspec setting = {.it_value.tv_nsec = 10000000};
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	long long start = nanoseconds();

	timerfd_settime(timer, 0, &setting, NULL);
	assert(read_count(timer) == 1);
	assert(nanoseconds() - start >= 10000000);

	timerfd_settime(timer, 0, &setting, NULL);
	assert(wait_by_epoll(timer, 5000) == 1);
	assert(read_count(timer) == 1);
	assert(nanoseconds() - start >= 20000000);
	close(timer);
}

int main(void)
{
	pthread_t thread;

	event = eventfd(0, 0);
	pthread_create(&thread, NULL, raise_event, NULL);
	assert(read_count(event) == 7);
	pthread_join(thread, NULL);

	receive_event(wait_by_poll);
	receive_event(wait_by_select);
	receive_event(wait_by_epoll);
	wait_for_timer();
	return 0;
}
