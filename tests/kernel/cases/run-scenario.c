/*
 * Drives one scenario of ../planted_bugs, which has to be loaded. -DSCENARIO=NAME chooses it, and
 * -DFIXED its twin.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../planted_bugs/interface.h"

#ifndef SCENARIO
#error "choose a scenario, as with --cflag=-DSCENARIO=work"
#endif

#ifndef FIXED
#define FIXED 0
#endif

#define QUOTE(name) #name
#define NAME_OF(name) QUOTE(name)

/* Baton counts the threads by their functions, so only a scenario that needs a third has one. */
#define HAS_THIRD_THREAD_three_threads 1
#define JOIN(prefix, name) prefix##name
#define HAS_THIRD_THREAD(name) JOIN(HAS_THIRD_THREAD_, name)

static int device;

static void run(unsigned long thread)
{
	if (ioctl(device, SCENARIO_RUN, thread))
		err(1, "thread %lu", thread);
}

void test_setup(void)
{
	struct scenario_choice choice = {.name = NAME_OF(SCENARIO), .fixed = FIXED};

	device = open("/dev/planted_bugs", O_RDWR);
	if (device < 0)
		err(1, "/dev/planted_bugs");
	if (ioctl(device, SCENARIO_SET_UP, &choice))
		err(1, "scenario %s", choice.name);
}

void test_thread1(void)
{
	run(1);
}

void test_thread2(void)
{
	run(2);
}

#if HAS_THIRD_THREAD(SCENARIO)
void test_thread3(void)
{
	run(3);
}
#endif

void test_end(void)
{
	char outcome[SCENARIO_TEXT_SIZE];

	if (ioctl(device, SCENARIO_FINISH, outcome))
		err(1, "finish");
	close(device);
	puts(outcome);
}
