// A signal sent without the lock is lost, while a heartbeat thread keeps sleeping and ticking.
// There is never a moment at which every thread waits for good.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_bool ready, stopping;
static atomic_int ticks;

static void *beat(void *unused)
{
	while (!stopping) {
		usleep(100000);
		ticks++;
	}
	return unused;
}

static void *await_ready(void *unused)
{
	pthread_mutex_lock(&lock);
	while (!ready)
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
	return unused;
}

static void *announce_ready(void *unused)
{
	ready = true;
	pthread_cond_signal(&changed);
	return unused;
}

int main(void)
{
	pthread_t heartbeat, waiter, notifier;

	pthread_create(&heartbeat, NULL, beat, NULL);
	pthread_create(&waiter, NULL, await_ready, NULL);
	pthread_create(&notifier, NULL, announce_ready, NULL);
	pthread_join(waiter, NULL);
	pthread_join(notifier, NULL);

	stopping = true;
	pthread_join(heartbeat, NULL);
	return 0;
}
