// Every kind of sleep lasts at least as long as asked, the clocks agree with one another, and a
// loop that only polls the clock comes to an end.
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND 1000000LL
#define SECOND 1000000000LL

static long long now(clockid_t clock)
{
	struct timespec time;

	assert(clock_gettime(clock, &time) == 0);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static void *sleep_each_way(void *unused)
{
	struct timespec delay = {.tv_nsec = MILLISECOND};
	long long start = now(CLOCK_MONOTONIC);
	long long end = start + 10 * MILLISECOND;
	struct timespec deadline = {end / SECOND, end % SECOND};

	usleep(1000);
	nanosleep(&delay, NULL);
	clock_nanosleep(CLOCK_MONOTONIC, 0, &delay, NULL);
	assert(now(CLOCK_MONOTONIC) - start >= 3 * MILLISECOND);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
	assert(now(CLOCK_MONOTONIC) >= end);
	return unused;
}

static void *poll_clock(void *unused)
{
	long long end = now(CLOCK_MONOTONIC) + 20 * MILLISECOND;

	while (now(CLOCK_MONOTONIC) < end)
		continue;
	return unused;
}

int main(void)
{
	long long start = now(CLOCK_REALTIME);
	pthread_t sleeper, poller;
	struct timeval day;

	pthread_create(&sleeper, NULL, sleep_each_way, NULL);
	pthread_create(&poller, NULL, poll_clock, NULL);
	pthread_join(sleeper, NULL);
	pthread_join(poller, NULL);

	sleep(1);
	assert(now(CLOCK_REALTIME) - start >= SECOND + 20 * MILLISECOND);

	gettimeofday(&day, NULL);
	assert(day.tv_sec > start / SECOND);
	assert(labs(time(NULL) - day.tv_sec) <= 1);
	return 0;
}
