// A one-slot queue with two consumers, which works whichever waiter a signal wakes, and timed
// waits that expire no sooner than their deadline, on either clock.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static pthread_cond_t emptied = PTHREAD_COND_INITIALIZER;
static int slot, total;
static bool closed;

static void *consume(void *unused)
{
	pthread_mutex_lock(&lock);
	for (;;) {
		while (!slot && !closed)
			pthread_cond_wait(&filled, &lock);
		if (!slot)
			break;

		total += slot;
		slot = 0;
		pthread_cond_signal(&emptied);
	}
	pthread_mutex_unlock(&lock);
	return unused;
}

static void produce(int value)
{
	pthread_mutex_lock(&lock);
	while (slot)
		pthread_cond_wait(&emptied, &lock);
	slot = value;
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&filled);
}

static long long nanoseconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void time_out(clockid_t clock)
{
	long long end = nanoseconds(clock) + 5000000;
	struct timespec deadline = {end / 1000000000, end % 1000000000};
	pthread_condattr_t attributes;
	pthread_cond_t silent;
	int error;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, clock);
	pthread_cond_init(&silent, &attributes);

	pthread_mutex_lock(&lock);
	do {
		error = pthread_cond_timedwait(&silent, &lock, &deadline);
	} while (!error);
	assert(error == ETIMEDOUT);
	assert(nanoseconds(clock) >= end);
	assert(nanoseconds(clock) < end + 60000000000LL);

	do {
		error = pthread_cond_clockwait(&silent, &lock, clock, &deadline);
	} while (!error);
	assert(error == ETIMEDOUT);
	pthread_mutex_unlock(&lock);

	pthread_cond_destroy(&silent);
}

int main(void)
{
	pthread_t first, second;

	pthread_create(&first, NULL, consume, NULL);
	pthread_create(&second, NULL, consume, NULL);
	produce(1);
	produce(2);

	pthread_mutex_lock(&lock);
	closed = true;
	pthread_cond_broadcast(&filled);
	pthread_mutex_unlock(&lock);

	pthread_join(first, NULL);
	pthread_join(second, NULL);
	assert(total == 3);

	time_out(CLOCK_REALTIME);
	time_out(CLOCK_MONOTONIC);
	return 0;
}
