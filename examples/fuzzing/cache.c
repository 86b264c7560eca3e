/*
 * A test for `baton fuzz --user`. Each thread reads a command and a key from the input. The cache
 * fails only if one thread looks up the very key that the other evicts, and only in one order.
 */
#include <baton.h>
#include <pthread.h>
#include <stdlib.h>

struct entry {
	unsigned char key;
	int hits;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *cached;

static void look_up(unsigned char key)
{
	pthread_mutex_lock(&lock);
	struct entry *found = cached && cached->key == key ? cached : NULL;
	pthread_mutex_unlock(&lock);

	if (found) {
		__atomic_fetch_add(&found->hits, 1, __ATOMIC_SEQ_CST);
	}
}

static void evict(unsigned char key)
{
	pthread_mutex_lock(&lock);
	if (cached && cached->key == key) {
		free(cached);
		cached = NULL;
	}
	pthread_mutex_unlock(&lock);
}

static void obey(size_t offset)
{
	unsigned char command[2];
	baton_input(command, sizeof(command), offset);

	if (command[0] == 'L') {
		look_up(command[1]);
	} else if (command[0] == 'E') {
		evict(command[1]);
	}
}

void test_setup(void)
{
	cached = calloc(1, sizeof(*cached));
	cached->key = 42;
}

void test_thread1(void)
{
	obey(0);
}

void test_thread2(void)
{
	obey(2);
}
