// SPDX-License-Identifier: MIT OR GPL-2.0
/* Namespaces, and the pseudo-calls that open a device or a file of /proc. */
#include <sched.h>

/* Its mounts then end with the process, and no later run meets them. */
static void keep_mounts_private(void)
{
	unshare(CLONE_NEWNS);
}

#include <sys/mount.h>

/* Only for a process whose mounts are private. All that a program mounts lies below /tmp. */
static long syz_unmount_all(long flags)
{
	return chdir("/") ?: umount2("/tmp", MNT_DETACH | (int)flags);
}

#include <sched.h>

/* Its queues, semaphores and shared memory then end with the process, too. */
static void keep_ipc_private(void)
{
	unshare(CLONE_NEWIPC);
}

#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Each # in the name stands for a digit of `id`. The names 0xb and 0xc mean a device by its
 * numbers. */
static long syz_open_dev(long name, long id, long flags)
{
	char path[1024];

	if (name == 0xb || name == 0xc) {
		snprintf(path, sizeof(path), "/dev/%lx-%ld-%ld", name, id & 0xff, flags & 0xff);
		mknod(path, (name == 0xb ? S_IFBLK : S_IFCHR) | 0600,
		      makedev(id & 0xff, flags & 0xff));
		return open(path, O_RDWR);
	}

	snprintf(path, sizeof(path), "%s", text_at(name));
	for (char *digit; (digit = strchr(path, '#')); id = (long)((unsigned long)id / 10))
		*digit = (char)('0' + (unsigned long)id % 10);
	return open(path, (int)flags & ~O_CREAT);
}

static long syz_open_procfs(long task, long name)
{
	char path[1024];
	int file;

	if (task == 0 || (int)task == -1)
		snprintf(path, sizeof(path), "/proc/%s/%s", task ? "thread-self" : "self",
			 text_at(name));
	else
		snprintf(path, sizeof(path), "/proc/self/task/%d/%s", (int)task, text_at(name));

	file = open(path, O_RDWR);
	return file >= 0 ? file : open(path, O_RDONLY);
}

static long syz_open_pts(long master, long flags)
{
	char path[32];
	int number;

	if (ioctl((int)master, TIOCGPTN, &number))
		return -1;

	snprintf(path, sizeof(path), "/dev/pts/%d", number);
	return open(path, (int)flags & ~O_CREAT);
}

/* Process 1 is the VM's init, which the program must not end. */
static long syz_pidfd_open(long process, long flags)
{
	return syscall(SYS_pidfd_open, process == 1 ? 0 : process, flags);
}

static long syz_create_resource(long value)
{
	return value;
}

static long syz_memcpy_off(long to, long to_offset, long from, long from_offset, long size)
{
	return (long)memcpy((char *)to + to_offset, (const char *)from + from_offset, size);
}
