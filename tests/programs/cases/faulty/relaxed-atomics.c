// A message passed through relaxed atomics. It passes in every sequentially consistent order and
// has no data race, but a weaker machine may show `ready` before `message`.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int message, ready;

static void *publish(void *unused)
{
	atomic_store_explicit(&message, 42, memory_order_relaxed);
	atomic_store_explicit(&ready, 1, memory_order_relaxed);
	return unused;
}

static void *receive(void *unused)
{
	if (atomic_load_explicit(&ready, memory_order_relaxed))
		assert(atomic_load_explicit(&message, memory_order_relaxed) == 42);
	return unused;
}

int main(void)
{
	pthread_t publisher, receiver;

	pthread_create(&publisher, NULL, publish, NULL);
	pthread_create(&receiver, NULL, receive, NULL);
	pthread_join(publisher, NULL);
	pthread_join(receiver, NULL);
	return 0;
}
