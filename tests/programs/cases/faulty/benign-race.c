// A data race and nothing else: two threads store the same value in `used` with no lock.
// Every order passes.
#include <assert.h>
#include <pthread.h>

static int used;

static void *mark_used(void *unused)
{
	used = 1;
	return unused;
}

int main(void)
{
	pthread_t first, second;

	pthread_create(&first, NULL, mark_used, NULL);
	pthread_create(&second, NULL, mark_used, NULL);
	pthread_join(first, NULL);
	pthread_join(second, NULL);

	assert(used == 1);
	return 0;
}
