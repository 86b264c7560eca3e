// Main returns while detached threads still wait on a condition variable, a semaphore and a pipe,
// and another keeps sleeping. That is no deadlock.
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t no_work = PTHREAD_COND_INITIALIZER;
static sem_t requests, replies;
static int empty_pipe[2];

static void *wait_on_condition(void *unused)
{
	pthread_mutex_lock(&lock);
	for (;;)
		pthread_cond_wait(&no_work, &lock);
	return unused;
}

static void *serve(void *unused)
{
	while (sem_wait(&requests) == 0)
		sem_post(&replies);
	return unused;
}

static void *read_pipe(void *unused)
{
	char byte;

	assert(read(empty_pipe[0], &byte, 1) == 1);
	return unused;
}

static void *keep_sleeping(void *unused)
{
	for (;;)
		sleep(1);
	return unused;
}

static void start_detached(void *(*function)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, function, NULL);
	pthread_detach(thread);
}

int main(void)
{
	sem_init(&requests, 0, 0);
	sem_init(&replies, 0, 0);
	assert(pipe(empty_pipe) == 0);

	start_detached(wait_on_condition);
	start_detached(read_pipe);
	start_detached(keep_sleeping);
	start_detached(serve);

	sem_post(&requests);
	assert(sem_wait(&replies) == 0);
	return 0;
}
