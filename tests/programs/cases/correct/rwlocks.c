// Reader-writer locks: readers share the lock and never see half a write, and tries and timed
// waits fail while the lock is held against them.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <time.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static int width, height;

static struct timespec in_milliseconds(long delay)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_nsec += delay * 1000000;
	time.tv_sec += time.tv_nsec / 1000000000;
	time.tv_nsec %= 1000000000;
	return time;
}

static void *grow_and_measure(void *unused)
{
	struct timespec deadline = in_milliseconds(5000);

	assert(pthread_rwlock_timedwrlock(&lock, &deadline) == 0);
	width++;
	height++;
	pthread_rwlock_unlock(&lock);

	pthread_rwlock_rdlock(&lock);
	assert(width == height);
	pthread_rwlock_unlock(&lock);
	return unused;
}

static void *meet_reader(void *unused)
{
	struct timespec deadline = in_milliseconds(5);

	assert(pthread_rwlock_tryrdlock(&lock) == 0);
	assert(pthread_rwlock_rdlock(&lock) == 0);
	pthread_rwlock_unlock(&lock);
	pthread_rwlock_unlock(&lock);

	assert(pthread_rwlock_trywrlock(&lock) == EBUSY);
	assert(pthread_rwlock_timedwrlock(&lock, &deadline) == ETIMEDOUT);
	return unused;
}

static void *meet_writer(void *unused)
{
	struct timespec deadline = in_milliseconds(5);

	assert(pthread_rwlock_tryrdlock(&lock) == EBUSY);
	assert(pthread_rwlock_timedrdlock(&lock, &deadline) == ETIMEDOUT);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, grow_and_measure, NULL);
	grow_and_measure(NULL);
	pthread_join(thread, NULL);
	assert(width == 2);

	pthread_rwlock_rdlock(&lock);
	pthread_create(&thread, NULL, meet_reader, NULL);
	pthread_join(thread, NULL);
	pthread_rwlock_unlock(&lock);

	pthread_rwlock_wrlock(&lock);
	pthread_create(&thread, NULL, meet_writer, NULL);
	pthread_join(thread, NULL);
	pthread_rwlock_unlock(&lock);
	return 0;
}
