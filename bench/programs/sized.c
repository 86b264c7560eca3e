/* Threads that share a counter, in a run of any size. */
#include <pthread.h>
#include <stdio.h>

#ifndef THREADS
#define THREADS 2
#endif
#ifndef ROUNDS
#define ROUNDS 3
#endif
#ifndef DEPTH
#define DEPTH 1
#endif
#ifndef LINES
#define LINES 0
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int counter;

static void count(int depth)
{
	pthread_mutex_lock(&lock);
	counter++;
	pthread_mutex_unlock(&lock);

	if (depth > 1)
		count(depth - 1);
}

static void *work(void *unused)
{
	for (int round = 0; round < ROUNDS; round++)
		count(DEPTH);
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int index = 0; index < THREADS; index++)
		pthread_create(&threads[index], NULL, work, NULL);
	for (int index = 0; index < THREADS; index++)
		pthread_join(threads[index], NULL);

	for (int line = 0; line < LINES; line++)
		printf("%99d\n", counter);
}
