// 600 threads, one after another. Each may get the handle, stack and thread-local storage of the
// one before it.
#include <assert.h>
#include <pthread.h>

#define THREADS 600

static _Thread_local int own_visits;
static int visits;

static void *visit(void *unused)
{
	own_visits++;
	visits += own_visits;
	return unused;
}

int main(void)
{
	for (int i = 0; i < THREADS; i++) {
		pthread_t thread;

		assert(pthread_create(&thread, NULL, visit, NULL) == 0);
		pthread_join(thread, NULL);
	}

	assert(visits == THREADS);
	return 0;
}
