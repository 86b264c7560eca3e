// Normal, recursive, error-checking and robust mutexes, taken by waiting, by trying and with a
// deadline, with the error that each must return.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

static pthread_mutex_t normal = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t checked, robust;
static sem_t robust_taken;
static int under_normal, under_recursive;

static struct timespec in_milliseconds(clockid_t clock, long delay)
{
	struct timespec time;

	clock_gettime(clock, &time);
	time.tv_nsec += delay * 1000000;
	time.tv_sec += time.tv_nsec / 1000000000;
	time.tv_nsec %= 1000000000;
	return time;
}

static void *count(void *unused)
{
	struct timespec deadline = in_milliseconds(CLOCK_REALTIME, 5000);

	if (pthread_mutex_trylock(&normal) != 0)
		assert(pthread_mutex_timedlock(&normal, &deadline) == 0);
	under_normal++;
	pthread_mutex_unlock(&normal);

	pthread_mutex_lock(&recursive);
	pthread_mutex_lock(&recursive);
	assert(pthread_mutex_trylock(&recursive) == 0);
	pthread_mutex_unlock(&recursive);
	pthread_mutex_unlock(&recursive);
	under_recursive++;
	pthread_mutex_unlock(&recursive);
	return unused;
}

static void *fail_to_take(void *unused)
{
	struct timespec deadline = in_milliseconds(CLOCK_REALTIME, 5);

	assert(pthread_mutex_trylock(&checked) == EBUSY);
	assert(pthread_mutex_unlock(&checked) == EPERM);
	assert(pthread_mutex_timedlock(&checked, &deadline) == ETIMEDOUT);

	deadline = in_milliseconds(CLOCK_MONOTONIC, 5);
	assert(pthread_mutex_clocklock(&checked, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT);
	return unused;
}

static void *die_holding(void *unused)
{
	pthread_mutex_lock(&robust);
	sem_post(&robust_taken);
	return unused;
}

static void contend(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, count, NULL);
	count(NULL);
	pthread_join(thread, NULL);
	assert(under_normal == 2 && under_recursive == 2);
}

static void check_errors(void)
{
	pthread_mutexattr_t attributes;
	pthread_t thread;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&checked, &attributes);

	pthread_mutex_lock(&checked);
	assert(pthread_mutex_lock(&checked) == EDEADLK);
	pthread_create(&thread, NULL, fail_to_take, NULL);
	pthread_join(thread, NULL);

	assert(pthread_mutex_unlock(&checked) == 0);
	assert(pthread_mutex_unlock(&checked) == EPERM);
	assert(pthread_mutex_destroy(&checked) == 0);
}

static void recover_from_dead_owner(void)
{
	pthread_mutexattr_t attributes;
	pthread_t thread;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&robust, &attributes);
	sem_init(&robust_taken, 0, 0);

	pthread_create(&thread, NULL, die_holding, NULL);
	sem_wait(&robust_taken);
	assert(pthread_mutex_lock(&robust) == EOWNERDEAD);
	assert(pthread_mutex_consistent(&robust) == 0);
	pthread_mutex_unlock(&robust);

	assert(pthread_mutex_lock(&robust) == 0);
	pthread_mutex_unlock(&robust);
	pthread_join(thread, NULL);
}

int main(void)
{
	contend();
	check_errors();
	recover_from_dead_owner();
	return 0;
}
