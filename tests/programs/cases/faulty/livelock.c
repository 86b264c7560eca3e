// A livelock: each thread raises its flag and spins until the other's is down. Once both are up,
// both threads keep running and no order lets either go on.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_bool left_wants, right_wants;

static void pass_through(atomic_bool *mine, atomic_bool *theirs)
{
	*mine = true;
	while (*theirs)
		continue;
	*mine = false;
}

static void *from_left(void *unused)
{
	pass_through(&left_wants, &right_wants);
	return unused;
}

static void *from_right(void *unused)
{
	pass_through(&right_wants, &left_wants);
	return unused;
}

int main(void)
{
	pthread_t left, right;

	pthread_create(&left, NULL, from_left, NULL);
	pthread_create(&right, NULL, from_right, NULL);
	pthread_join(left, NULL);
	pthread_join(right, NULL);
	return 0;
}
