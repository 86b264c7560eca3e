// SIGSEGV by a race: a pointer is cleared between its check and its use.
// The pointer is atomic so that the optimiser keeps both loads.
#include <pthread.h>
#include <stdio.h>

struct config {
	int level;
};

static struct config defaults = {.level = 3};
static struct config *_Atomic current = &defaults;

static void *report(void *unused)
{
	if (current)
		printf("level %d\n", current->level);
	return unused;
}

static void *unload(void *unused)
{
	current = NULL;
	return unused;
}

int main(void)
{
	pthread_t reporter, unloader;

	pthread_create(&reporter, NULL, report, NULL);
	pthread_create(&unloader, NULL, unload, NULL);
	pthread_join(reporter, NULL);
	pthread_join(unloader, NULL);
	return 0;
}
