/*
 * A test case that runs an exported selftest, as a VM runs nothing else. Its other threads sleep
 * meanwhile, since a thread that has finished spins on its CPU.
 */
#define main selftest_main
#define test_setup selftest_setup
#define test_end selftest_end
#define test_thread1 selftest_thread1
#define test_thread2 selftest_thread2
#define test_thread3 selftest_thread3
#define test_thread4 selftest_thread4
#define test_thread5 selftest_thread5
#define test_thread6 selftest_thread6
#define test_thread7 selftest_thread7
#define test_thread8 selftest_thread8
#include "selftest.c"
#undef test_thread1
#undef test_thread2
#undef test_thread3
#undef test_thread4
#undef test_thread5

void test_thread1(void)
{
	char *arguments[] = {"selftest", "-k", "-v", "-t", GUEST_SECONDS, NULL};
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
	selftest_main(5, arguments);
	exit(0);
}

void test_thread2(void)
{
	pause();
}

/* The VM has 2, 4 or 8 CPUs, by the number of threads. */
#if GUEST_THREADS > 2
void test_thread3(void)
{
	pause();
}
#endif

#if GUEST_THREADS > 4
void test_thread4(void)
{
	pause();
}

void test_thread5(void)
{
	pause();
}
#endif
