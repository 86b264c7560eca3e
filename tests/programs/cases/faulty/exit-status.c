// A non-zero exit by a race: an increment made of an atomic load and an atomic store is lost,
// and main returns 3.
#include <pthread.h>
#include <stdatomic.h>

static atomic_int finished;

static void *work(void *unused)
{
	atomic_store(&finished, atomic_load(&finished) + 1);
	return unused;
}

int main(void)
{
	pthread_t first, second;

	pthread_create(&first, NULL, work, NULL);
	pthread_create(&second, NULL, work, NULL);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	return finished == 2 ? 0 : 3;
}
