/* A test case whose run has about a million events, in a kernel and as a local process. */
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>

#ifndef LAPS
#define LAPS 6500
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;
static int counter;

static void count(void)
{
	for (int lap = 0; lap < LAPS; lap++) {
		pthread_mutex_lock(&lock);
		total++;
		pthread_mutex_unlock(&lock);
		eventfd_write(counter, 1);
	}
}

void test_setup(void)
{
	counter = eventfd(0, 0);
}

void test_thread1(void)
{
	count();
}

void test_thread2(void)
{
	count();
}

void test_end(void)
{
	printf("%ld\n", total);
}
