/* CVE-2021-47069: a sender uses a receiver's record, on its stack, after telling it to go on. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <poll.h>
#include <stddef.h>

static mqd_t queue;

void test_setup(void)
{
	struct mq_attr sizes = {.mq_maxmsg = 1, .mq_msgsize = 1};

	queue = mq_open("/raced", O_CREAT | O_RDWR, 0600, &sizes);
	if (queue < 0 || mq_unlink("/raced"))
		err(1, "queue");
}

void test_thread1(void)
{
	static const struct timespec long_ago;
	struct pollfd unused[30];
	char message;

	if (mq_timedreceive(queue, &message, 1, NULL, &long_ago) < 0 && errno != ETIMEDOUT)
		err(1, "mq_timedreceive");

	/* Any call will do that uses the stack again. This one copies its array there. */
	for (int index = 0; index < 30; index++)
		unused[index] = (struct pollfd){.fd = -1};
	poll(unused, 30, 0);
}

void test_thread2(void)
{
	if (mq_send(queue, "x", 1, 0))
		err(1, "mq_send");
}
