// 256 threads, main included, all alive at once: none leaves the barrier until every one has
// reached it.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#define THREADS 256

static pthread_barrier_t barrier;
static atomic_int arrivals;

static void *arrive(void *unused)
{
	arrivals++;
	pthread_barrier_wait(&barrier);
	assert(arrivals == THREADS);
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS - 1];

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS - 1; i++)
		assert(pthread_create(&threads[i], NULL, arrive, NULL) == 0);

	arrive(NULL);
	for (int i = 0; i < THREADS - 1; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
