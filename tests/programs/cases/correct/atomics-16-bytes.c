// A 16-byte compare-and-swap, which changes two counters as one. The attributes have the compiler
// emit the instruction, so that the program needs no libatomic.
#include <assert.h>
#include <pthread.h>

static const unsigned __int128 one_each = (unsigned __int128)1 << 64 | 1;
static unsigned __int128 counters;

__attribute__((noinline, target("cx16"))) static void *count(void *unused)
{
	unsigned __int128 expected, found = 0;

	do {
		expected = found;
		found = __sync_val_compare_and_swap(&counters, expected, expected + one_each);
	} while (found != expected);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, count, NULL);
	count(NULL);
	pthread_join(thread, NULL);

	assert(counters == 2 * one_each);
	return 0;
}
