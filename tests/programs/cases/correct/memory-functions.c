// memcpy and its kin on neighbouring bytes and under a lock, and heap blocks that one thread
// allocates and another grows and frees.
#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char halves[2][13];
static char journal[32];

// Volatile, so that the optimiser leaves the calls in place.
static volatile size_t three = 3;

static void *work(void *argument)
{
	char *half = argument;

	memset(half, 'x', 4 * three);
	memcpy(half, "abc", three);
	memmove(half + 1, half, three);
	assert(memcmp(half, "aabcx", three + 2) == 0);
	assert(strlen(half) == 12 && strnlen(half, three) == 3);
	assert(strchr(half, 'c') == half + 3 && memchr(half, 'b', three) == half + 2);

	strncpy(half, "no", three);
	assert(strncmp(half, "no", three) == 0);

	pthread_mutex_lock(&lock);
	strcat(journal, half);
	strcpy(half, journal);
	pthread_mutex_unlock(&lock);
	return strdup(half);
}

int main(void)
{
	pthread_t thread;
	void *block;
	char *text;

	pthread_create(&thread, NULL, work, halves[0]);
	free(work(halves[1]));
	pthread_join(thread, &block);
	assert(strcmp(journal, "nono") == 0);

	text = realloc(block, 4096);
	assert(strcmp(text, halves[0]) == 0);
	free(text);

	text = calloc(three, 8);
	assert(text[23] == 0);
	free(text);

	assert(posix_memalign(&block, 256, 10) == 0);
	assert((uintptr_t)block % 256 == 0);
	free(block);
	return 0;
}
