// Two sleeps end at the same moment, and the assertion fails if the reader goes first. The reader's
// last sleep always begins later, so waking sleepers first-in first-out hides the bug.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static atomic_bool flushed;

static void *flush_later(void *unused)
{
	usleep(20000);
	flushed = true;
	return unused;
}

static void *read_later(void *unused)
{
	usleep(10000);
	usleep(10000);
	assert(flushed);
	return unused;
}

int main(void)
{
	pthread_t writer, reader;

	pthread_create(&writer, NULL, flush_later, NULL);
	pthread_create(&reader, NULL, read_later, NULL);
	pthread_join(writer, NULL);
	pthread_join(reader, NULL);
	return 0;
}
