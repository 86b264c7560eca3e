// A timed wait whose result is ignored. The server never blocks for long, so the assertion fails
// only if the time-out beats a thread that could run.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t replied = PTHREAD_COND_INITIALIZER;
static int reply;

static void *serve(void *unused)
{
	pthread_mutex_lock(&lock);
	reply = 42;
	pthread_cond_signal(&replied);
	pthread_mutex_unlock(&lock);
	return unused;
}

int main(void)
{
	struct timespec deadline;
	pthread_t server;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += 5;
	pthread_create(&server, NULL, serve, NULL);

	pthread_mutex_lock(&lock);
	while (!reply) {
		if (pthread_cond_timedwait(&replied, &lock, &deadline) == ETIMEDOUT)
			break;
	}
	assert(reply == 42);
	pthread_mutex_unlock(&lock);

	pthread_join(server, NULL);
	return 0;
}
