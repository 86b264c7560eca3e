// Raw futexes through syscall(): a gate, the three-state mutex of Drepper's "Futexes Are Tricky",
// and waits that fail on a changed value or expire.
#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	UNLOCKED,
	LOCKED,
	CONTENDED
};

static atomic_int gate, mutex;
static int count;

static long futex(atomic_int *word, int operation, int value, const struct timespec *timeout)
{
	return syscall(SYS_futex, word, operation, value, timeout, NULL, FUTEX_BITSET_MATCH_ANY);
}

static void lock(void)
{
	int expected = UNLOCKED;

	if (atomic_compare_exchange_strong(&mutex, &expected, LOCKED))
		return;
	while (atomic_exchange(&mutex, CONTENDED) != UNLOCKED)
		futex(&mutex, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
}

static void unlock(void)
{
	if (atomic_exchange(&mutex, UNLOCKED) == CONTENDED)
		futex(&mutex, FUTEX_WAKE_PRIVATE, 1, NULL);
}

static void *work(void *unused)
{
	while (!gate)
		futex(&gate, FUTEX_WAIT_BITSET, 0, NULL);

	lock();
	count++;
	unlock();
	return unused;
}

static void time_out(int operation, const struct timespec *timeout)
{
	while (futex(&gate, operation, 1, timeout) == 0)
		continue;
	assert(errno == ETIMEDOUT);
}

int main(void)
{
	struct timespec timeout = {.tv_nsec = 5000000};
	pthread_t first, second;

	pthread_create(&first, NULL, work, NULL);
	pthread_create(&second, NULL, work, NULL);
	gate = 1;
	futex(&gate, FUTEX_WAKE_BITSET, INT_MAX, NULL);

	work(NULL);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	assert(count == 3);

	assert(futex(&gate, FUTEX_WAKE, 1, NULL) == 0);
	assert(futex(&gate, FUTEX_WAIT, 0, NULL) == -1 && errno == EAGAIN);
	time_out(FUTEX_WAIT, &timeout);
	clock_gettime(CLOCK_MONOTONIC, &timeout);
	time_out(FUTEX_WAIT_BITSET, &timeout);
	return 0;
}
