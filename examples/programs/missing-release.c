// One thread publishes a value with a flag, but nothing orders the two stores or the two loads.
// Every order of the threads passes. On ARM, the reader can see the flag and not the value.

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int value;
static atomic_int ready;

static void *writer(void *unused)
{
	atomic_store_explicit(&value, 42, memory_order_relaxed);
	atomic_store_explicit(&ready, 1, memory_order_relaxed);
	return unused;
}

static void *reader(void *unused)
{
	if (atomic_load_explicit(&ready, memory_order_relaxed))
		assert(atomic_load_explicit(&value, memory_order_relaxed) == 42);
	return unused;
}

int main(void)
{
	pthread_t threads[2];

	pthread_create(&threads[0], NULL, writer, NULL);
	pthread_create(&threads[1], NULL, reader, NULL);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}
