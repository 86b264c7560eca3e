// Loops that wait with no yield: on an atomic, on a volatile, counting their turns, polling under
// a mutex, and for a thread that sleeps. The volatile flag is a data race.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int stage;
static volatile bool volatile_flag;
static volatile unsigned long turns;
static bool locked_flag;

static bool read_locked_flag(void)
{
	bool value;

	pthread_mutex_lock(&lock);
	value = locked_flag;
	pthread_mutex_unlock(&lock);
	return value;
}

static void await_stage(int wanted)
{
	while (stage != wanted)
		continue;
}

// Each step waits for main to ask for it, so that main has a chance to spin in every loop.
static void *answer(void *unused)
{
	await_stage(1);
	volatile_flag = true;

	await_stage(2);
	stage = 3;

	await_stage(4);
	pthread_mutex_lock(&lock);
	locked_flag = true;
	pthread_mutex_unlock(&lock);

	usleep(10000);
	stage = 5;
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, answer, NULL);

	stage = 1;
	while (!volatile_flag)
		continue;

	stage = 2;
	while (stage != 3)
		turns++;

	stage = 4;
	while (!read_locked_flag())
		continue;

	await_stage(5);
	assert(pthread_join(thread, NULL) == 0);
	return 0;
}
