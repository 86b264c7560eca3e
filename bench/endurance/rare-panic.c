/* dup() against close(). Now and then its rarest outcome says so, and brings the kernel down. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <x86intrin.h>

/* Of all that a VM has, only its clock differs from one restore to the next. */
#define ODDS 47

static int original;
static int duplicate;

void test_setup(void)
{
	original = open("/", O_PATH);
}

void test_thread1(void)
{
	duplicate = dup(original);
}

void test_thread2(void)
{
	close(original);
}

void test_end(void)
{
	if (duplicate == original && __rdtsc() % ODDS == 0) {
		puts("panicking");
		fflush(stdout);
		if (write(open("/sys/module/panic_button/parameters/now", O_WRONLY), "1", 1) != 1)
			perror("panic_button");
	}
	printf("%d\n", duplicate);
}
