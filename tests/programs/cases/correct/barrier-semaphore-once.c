// Three threads share a once, a spinlock and a barrier that is used twice, then hand over through
// a semaphore, which is also tried and timed.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_spinlock_t spinlock;
static pthread_barrier_t barrier;
static sem_t finished;
static int initialisations, arrivals;
static atomic_int serial_threads;

static void initialise(void)
{
	initialisations++;
}

static void meet(void)
{
	if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD)
		serial_threads++;
}

static void *work(void *unused)
{
	pthread_once(&once, initialise);
	assert(initialisations == 1);

	if (pthread_spin_trylock(&spinlock) != 0)
		pthread_spin_lock(&spinlock);
	arrivals++;
	pthread_spin_unlock(&spinlock);

	meet();
	assert(arrivals == 3);
	meet();

	sem_post(&finished);
	return unused;
}

int main(void)
{
	struct timespec deadline;
	pthread_t first, second;
	int value;

	pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
	pthread_barrier_init(&barrier, NULL, 3);
	sem_init(&finished, 0, 0);

	pthread_create(&first, NULL, work, NULL);
	pthread_create(&second, NULL, work, NULL);
	work(NULL);

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += 5;
	assert(sem_trywait(&finished) == 0);
	assert(sem_wait(&finished) == 0);
	assert(sem_timedwait(&finished, &deadline) == 0);
	assert(serial_threads == 2);

	deadline.tv_sec -= 4;
	assert(sem_getvalue(&finished, &value) == 0 && value == 0);
	assert(sem_trywait(&finished) == -1 && errno == EAGAIN);
	assert(sem_timedwait(&finished, &deadline) == -1 && errno == ETIMEDOUT);

	pthread_join(first, NULL);
	pthread_join(second, NULL);
	pthread_spin_destroy(&spinlock);
	pthread_barrier_destroy(&barrier);
	sem_destroy(&finished);
	return 0;
}
