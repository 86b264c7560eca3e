// Creating, joining (also by trying and with a deadline), detaching and exiting threads.
// Main leaves by pthread_exit, and the process lasts until the last thread ends.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

static sem_t gate;
static pthread_t main_thread;
static atomic_int detached_done;

static struct timespec in_milliseconds(long delay)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_nsec += delay * 1000000;
	time.tv_sec += time.tv_nsec / 1000000000;
	time.tv_nsec %= 1000000000;
	return time;
}

static void *exit_after_gate(void *result)
{
	assert(!pthread_equal(pthread_self(), main_thread));
	sem_wait(&gate);
	pthread_exit(result);
}

static void *return_at_once(void *result)
{
	return result;
}

static void *run_detached(void *unused)
{
	detached_done++;
	return unused;
}

static void *outlive_main(void *unused)
{
	pthread_detach(pthread_self());
	assert(pthread_join(main_thread, NULL) == 0);
	detached_done++;
	return unused;
}

static void join_with_limits(void)
{
	struct timespec deadline = in_milliseconds(5);
	pthread_t thread;
	void *result;

	pthread_create(&thread, NULL, exit_after_gate, &gate);
	assert(pthread_tryjoin_np(thread, NULL) == EBUSY);
	assert(pthread_timedjoin_np(thread, NULL, &deadline) == ETIMEDOUT);

	sem_post(&gate);
	deadline = in_milliseconds(5000);
	assert(pthread_timedjoin_np(thread, &result, &deadline) == 0);
	assert(result == &gate);

	pthread_create(&thread, NULL, return_at_once, &main_thread);
	while (pthread_tryjoin_np(thread, &result) == EBUSY)
		sched_yield();
	assert(result == &main_thread);
}

static void detach_three_ways(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_create(&thread, NULL, run_detached, NULL);
	assert(pthread_detach(thread) == 0);

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, 256 * 1024);
	assert(pthread_create(&thread, &attributes, run_detached, NULL) == 0);
	pthread_attr_destroy(&attributes);

	pthread_create(&thread, NULL, outlive_main, NULL);
}

static void check_at_exit(void)
{
	assert(detached_done == 3);
}

int main(void)
{
	main_thread = pthread_self();
	sem_init(&gate, 0, 0);
	atexit(check_at_exit);

	join_with_limits();
	detach_three_ways();
	pthread_exit(NULL);
}
