// Deferred cancellation in a condition wait, a semaphore wait, a sleep, a read and at
// pthread_testcancel. Cleanup handlers run, the first of them with the mutex held again.
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <unistd.h>

static pthread_mutex_t lock;
static pthread_cond_t never_signalled = PTHREAD_COND_INITIALIZER;
static sem_t gate;
static int empty_pipe[2];
static int cleanups;
static bool passed_gate;

static void unlock(void *mutex)
{
	assert(pthread_mutex_unlock(mutex) == 0);
}

static void count_cleanup(void *counter)
{
	++*(int *)counter;
}

static void wait_on_condition(void)
{
	pthread_mutex_lock(&lock);
	pthread_cleanup_push(unlock, &lock);
	for (;;)
		pthread_cond_wait(&never_signalled, &lock);
	pthread_cleanup_pop(1);
}

static void wait_on_semaphore(void)
{
	sem_wait(&gate);
}

static void sleep_long(void)
{
	sleep(3600);
}

static void read_pipe(void)
{
	char byte;

	assert(read(empty_pipe[0], &byte, 1) == 1);
}

static void *run_with_cleanup(void *function)
{
	void (**block)(void) = function;

	pthread_cleanup_push(count_cleanup, &cleanups);
	(*block)();
	pthread_cleanup_pop(0);
	return NULL;
}

static void *put_off_cancellation(void *unused)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	sem_wait(&gate);
	passed_gate = true;

	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	pthread_testcancel();
	return unused;
}

static void join_cancelled(pthread_t thread)
{
	void *result;

	pthread_join(thread, &result);
	assert(result == PTHREAD_CANCELED);
}

static void cancel_in(void (*block)(void))
{
	pthread_t thread;

	pthread_create(&thread, NULL, run_with_cleanup, &block);
	pthread_cancel(thread);
	join_cancelled(thread);
}

int main(void)
{
	pthread_mutexattr_t attributes;
	pthread_t thread;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&lock, &attributes);
	sem_init(&gate, 0, 0);
	assert(pipe(empty_pipe) == 0);

	cancel_in(wait_on_condition);
	cancel_in(wait_on_semaphore);
	cancel_in(sleep_long);
	cancel_in(read_pipe);
	assert(cleanups == 4);
	assert(pthread_mutex_trylock(&lock) == 0);
	pthread_mutex_unlock(&lock);

	pthread_create(&thread, NULL, put_off_cancellation, NULL);
	pthread_cancel(thread);
	sem_post(&gate);
	join_cancelled(thread);
	assert(passed_gate);
	return 0;
}
