// A double free by a race: two threads load the pointer before either clears it.
// Nothing reads the buffer, so no order gives a use after free instead.
#include <pthread.h>
#include <stdlib.h>

static char *_Atomic shared_buffer;

static void *release(void *unused)
{
	char *buffer = shared_buffer;

	shared_buffer = NULL;
	free(buffer);
	return unused;
}

int main(void)
{
	pthread_t first, second;

	shared_buffer = malloc(64);
	pthread_create(&first, NULL, release, NULL);
	pthread_create(&second, NULL, release, NULL);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	return 0;
}
