/* CVE-2013-7026: a segment is removed after SHM_LOCK has looked it up. */
#include <err.h>
#include <errno.h>
#include <stddef.h>
#include <sys/shm.h>

static int segment;

void test_setup(void)
{
	segment = shmget(IPC_PRIVATE, 4096, 0600);
	if (segment < 0)
		err(1, "shmget");
}

void test_thread1(void)
{
	if (shmctl(segment, SHM_LOCK, NULL) && errno != EINVAL && errno != EIDRM)
		err(1, "SHM_LOCK");
}

void test_thread2(void)
{
	if (shmctl(segment, IPC_RMID, NULL))
		err(1, "IPC_RMID");
}
