/* Two threads that share a table of descriptors, in a kernel run of any size. */
#include <unistd.h>

void test_thread1(void)
{
	for (int round = 0; round < ROUNDS; round++)
		close(dup(0));
}

void test_thread2(void)
{
	test_thread1();
}
