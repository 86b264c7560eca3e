// SPDX-License-Identifier: MIT OR GPL-2.0
#include "sockets.h"
#include "../time/clock.h"
#include "descriptors.h"
#include "files.h"
#include "journal.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>

#define PATH_ROOM (sizeof(struct sockaddr_un) + 1)

int baton_socket_option(int descriptor, int level, int name)
{
	int value = -1;
	socklen_t size = sizeof(value);

	baton_perform(&(struct syscall){
		SYS_getsockopt, {descriptor, level, name, (long)&value, (long)&size}, NULL});
	return value;
}

void baton_set_socket_option(int descriptor, int level, int name, int value)
{
	baton_perform(&(struct syscall){
		SYS_setsockopt, {descriptor, level, name, (long)&value, sizeof(value)}, NULL});
}

/* It is empty for any other address. The path in an address need not end in a zero. */
static const char *path_of(const struct syscall *call, char path[PATH_ROOM])
{
	const int first = call->number == SYS_sendto ? 4 : 1;
	const struct msghdr *message = (const struct msghdr *)call->arguments[1];
	const struct sockaddr_un *address = (const struct sockaddr_un *)call->arguments[first];
	long length = (socklen_t)call->arguments[first + 1];

	if (call->number == SYS_sendmsg && (uintptr_t)message >= LOWEST_POINTER) {
		address = message->msg_name;
		length = message->msg_namelen;
	}

	length -= (long)offsetof(struct sockaddr_un, sun_path);
	path[0] = '\0';
	if ((uintptr_t)address >= LOWEST_POINTER && length > 0 && address->sun_family == AF_UNIX)
		snprintf(path, PATH_ROOM, "%.*s", (int)length, address->sun_path);
	return path;
}

void baton_touch_socket_path(struct thread *self, const struct syscall *call)
{
	const long number = call->number;
	char path[PATH_ROOM];

	if ((number == SYS_bind || number == SYS_connect || number == SYS_sendto ||
	     number == SYS_sendmsg) &&
	    *path_of(call, path))
		baton_touch_path(self, path, number == SYS_bind ? CHANGES_ENTRY : LOOKS_UP);
}

long baton_bind_socket(struct thread *self, const struct syscall *call)
{
	const struct file_use use = {{CHANGES}, false};
	char path[PATH_ROOM];

	baton_begin_file_call(self, call, &use);
	baton_touch_socket_path(self, call);
	if (*path_of(call, path))
		baton_preserve(AT_FDCWD, path, false);
	return baton_end_file_call(self, call, &use, baton_perform(call));
}

/* Setting each of these options has that effect. What the peer has no room for has to wait. */
void baton_flush_socket(int descriptor)
{
	const int is_prompt = baton_socket_option(descriptor, IPPROTO_TCP, TCP_NODELAY);
	int unsent = 0;

	if (is_prompt < 0)
		return;

	baton_set_socket_option(descriptor, IPPROTO_TCP, TCP_QUICKACK, true);
	baton_set_socket_option(descriptor, IPPROTO_TCP, TCP_NODELAY, true);
	baton_set_socket_option(descriptor, IPPROTO_TCP, TCP_NODELAY, is_prompt);
	baton_syscall(SYS_ioctl, descriptor, SIOCOUTQNSD, (long)&unsent, 0);
	if (unsent)
		baton_expect_late_data();
}

void baton_correct_time_stamps(struct msghdr *message)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part;
	     part = CMSG_NXTHDR(message, part)) {
		struct timespec now = to_timespec(REAL_TIME_BASE + baton_now);
		const bool is_coarse = part->cmsg_type == SCM_TIMESTAMP;

		/* A timeval has the same layout, with microseconds. */
		now.tv_nsec /= is_coarse ? 1000 : 1;
		if (part->cmsg_level == SOL_SOCKET && part->cmsg_len == CMSG_LEN(sizeof(now)) &&
		    (is_coarse || part->cmsg_type == SCM_TIMESTAMPNS))
			memcpy(CMSG_DATA(part), &now, sizeof(now));
	}
}
