// SPDX-License-Identifier: MIT OR GPL-2.0
#include "tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool read_task(const char *folder, const char *name, struct task *task)
{
	char text[512];
	const char *rest;
	long file;
	long size;

	snprintf(text, sizeof(text), "%s/%s/stat", folder, name);
	file = baton_syscall(SYS_open, (long)text, O_RDONLY | O_CLOEXEC, 0, 0);
	size = baton_syscall(SYS_read, file, (long)text, sizeof(text) - 1, 0);
	baton_syscall(SYS_close, file, 0, 0, 0);
	text[size > 0 ? size : 0] = '\0';

	rest = strrchr(text, ')');
	if (!rest || strlen(rest) < strlen(") S 1"))
		return false;

	task->id = (pid_t)strtol(text, NULL, 10);
	task->state = rest[2];
	task->parent = (pid_t)strtol(rest + 3, NULL, 10);
	return true;
}

/* opendir() would allocate, and so move the program's later blocks. */
bool baton_is_any_task(const char *folder, task_test *test, const void *argument)
{
	const long file = baton_syscall(SYS_open, (long)folder, O_RDONLY | O_CLOEXEC, 0, 0);
	_Alignas(struct dirent64) char entries[1024] = "";
	bool found = false;
	long size;

	while (!found && (size = baton_syscall(SYS_getdents64, file, (long)entries, sizeof(entries),
					       0)) > 0) {
		for (long offset = 0; !found && offset < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
			struct task task;

			found = entry->d_name[0] >= '1' && entry->d_name[0] <= '9' &&
				read_task(folder, entry->d_name, &task) && test(&task, argument);
			offset += entry->d_reclen;
		}
	}

	baton_syscall(SYS_close, file, 0, 0, 0);
	return found;
}

static bool end_if_child(const struct task *task, const void *unused __attribute__((unused)))
{
	if (task->parent != getpid() || baton_syscall(SYS_kill, task->id, SIGKILL, 0, 0))
		return false;

	baton_syscall(SYS_wait4, task->id, 0, __WALL, 0);
	return true;
}

void baton_end_descendants(void)
{
	long reaped;

	do
		reaped = baton_syscall(SYS_wait4, -1, 0, WNOHANG | __WALL, 0);
	while (reaped > 0 || (!reaped && baton_is_any_task("/proc", end_if_child, NULL)));
}
