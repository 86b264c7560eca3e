// C11 threads: thrd, mtx, cnd, tss and call_once. The C library implements these without going
// through the public pthread functions.
#include <assert.h>
#include <stdbool.h>
#include <threads.h>
#include <time.h>

static once_flag once = ONCE_FLAG_INIT;
static mtx_t lock;
static cnd_t started, ended;
static tss_t key;
static bool go;
static int total;

static struct timespec in_milliseconds(long delay)
{
	struct timespec time;

	timespec_get(&time, TIME_UTC);
	time.tv_nsec += delay * 1000000;
	time.tv_sec += time.tv_nsec / 1000000000;
	time.tv_nsec %= 1000000000;
	return time;
}

static void add_at_exit(void *share)
{
	mtx_lock(&lock);
	total += *(int *)share;
	cnd_signal(&ended);
	mtx_unlock(&lock);
}

static void create_key(void)
{
	assert(tss_create(&key, add_at_exit) == thrd_success);
}

static int work(void *share)
{
	call_once(&once, create_key);
	tss_set(key, share);

	mtx_lock(&lock);
	while (!go)
		cnd_wait(&started, &lock);
	mtx_unlock(&lock);

	thrd_yield();
	assert(tss_get(key) == share);
	thrd_exit(-7);
}

static int fail_to_take(void *mutex)
{
	struct timespec deadline = in_milliseconds(5);

	assert(mtx_trylock(mutex) == thrd_busy);
	thrd_sleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
	return mtx_timedlock(mutex, &deadline);
}

static void hold_recursively(void)
{
	mtx_t recursive;
	thrd_t thread;
	int result;

	mtx_init(&recursive, mtx_timed | mtx_recursive);
	mtx_lock(&recursive);
	mtx_lock(&recursive);
	mtx_unlock(&recursive);

	thrd_create(&thread, fail_to_take, &recursive);
	assert(!thrd_equal(thread, thrd_current()));
	thrd_join(thread, &result);
	assert(result == thrd_timedout);

	mtx_unlock(&recursive);
	mtx_destroy(&recursive);
}

int main(void)
{
	static int shares[] = {1, 2};
	struct timespec deadline = in_milliseconds(5000);
	thrd_t joined, detached;
	int result;

	mtx_init(&lock, mtx_plain);
	cnd_init(&started);
	cnd_init(&ended);
	thrd_create(&joined, work, &shares[0]);
	thrd_create(&detached, work, &shares[1]);
	thrd_detach(detached);

	mtx_lock(&lock);
	go = true;
	cnd_broadcast(&started);
	while (total != 3)
		assert(cnd_timedwait(&ended, &lock, &deadline) == thrd_success);

	deadline = in_milliseconds(5);
	do {
		result = cnd_timedwait(&ended, &lock, &deadline);
	} while (result == thrd_success);
	assert(result == thrd_timedout);
	mtx_unlock(&lock);

	thrd_join(joined, &result);
	assert(result == -7);

	hold_recursively();
	return 0;
}
