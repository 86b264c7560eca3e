/* CVE-2017-7533: a file gets a longer name after an event has measured the old one. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#define LONG_NAME "a-name-that-is-much-longer-than-the-room-that-was-set-aside-for-it"

static int file;

void test_setup(void)
{
	file = open("short", O_CREAT | O_WRONLY, 0600);
	if (file < 0 || inotify_add_watch(inotify_init(), ".", IN_MODIFY) < 0)
		err(1, "watch");
}

void test_thread1(void)
{
	if (write(file, "x", 1) != 1)
		err(1, "write");
}

void test_thread2(void)
{
	if (rename("short", LONG_NAME))
		err(1, "rename");
}
