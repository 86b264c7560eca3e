// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * read(), write() and the other calls that can block on a descriptor. Each is made with O_NONBLOCK
 * set. If it fails with EAGAIN, the thread sleeps until the descriptor is ready and tries again.
 */
#include "../sync/waits.h"
#include "../time/clock.h"
#include "../time/timerfd.h"
#include "descriptors.h"
#include "random.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

ssize_t __read_chk(int descriptor, void *buffer, size_t size, size_t room);

struct transfer {
	struct thread *self;
	struct pollfd channel;
	/* The file's own flags, which are put back after each try. */
	long flags;
	bool blocks;
	uint64_t deadline;
};

static uint64_t socket_deadline(int descriptor, short events)
{
	const int saved = errno;
	struct timeval limit = {0};
	socklen_t size = sizeof(limit);
	struct timespec span;

	getsockopt(descriptor, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit,
		   &size);
	errno = saved;

	TIMEVAL_TO_TIMESPEC(&limit, &span);
	return timerisset(&limit) ? baton_deadline_in(&span) : NEVER;
}

static struct transfer begin(struct thread *self, int descriptor, short events, int message_flags)
{
	struct transfer transfer = {.self = self, .channel = {.fd = descriptor, .events = events}};

	if (events == POLLIN)
		baton_before_receive(self);
	else
		baton_before_send(self);

	transfer.flags = baton_syscall(SYS_fcntl, descriptor, F_GETFL, 0, 0);
	transfer.blocks = !(transfer.flags & O_NONBLOCK) && !(message_flags & MSG_DONTWAIT);
	transfer.deadline = socket_deadline(descriptor, events);

	/* Inside the try, a cancellation would leave the file non-blocking. */
	if (transfer.blocks)
		baton_test_cancel(self);
	return transfer;
}

static void set_flags(const struct transfer *transfer, long more)
{
	if (transfer->blocks)
		baton_syscall(SYS_fcntl, transfer->channel.fd, F_SETFL, transfer->flags | more, 0);
}

/* After a try: waits, if it would have blocked, and returns whether to try again. */
static bool should_retry(struct transfer *transfer, ssize_t result)
{
	const bool would_block = result < 0 && errno == EAGAIN;

	set_flags(transfer, 0);
	baton_after_transfer(transfer->self);
	return would_block && transfer->blocks &&
	       baton_await_descriptors(transfer->self, &transfer->channel, 1, transfer->deadline,
				       NULL);
}

#define RETRY(transfer, call)                              \
	({                                                 \
		ssize_t result_;                           \
		do {                                       \
			set_flags(transfer, O_NONBLOCK);   \
			result_ = (call);                  \
		} while (should_retry(transfer, result_)); \
		result_;                                   \
	})

/* The body of a call that is over as soon as anything has got through. */
#define TRANSFER(descriptor, events, message_flags, call)          \
	CONTROLLED(self);                                          \
	struct transfer transfer;                                  \
                                                                   \
	if (!self || !baton_is_channel(descriptor))                \
		return call;                                       \
                                                                   \
	transfer = begin(self, descriptor, events, message_flags); \
	return (__typeof__(call))RETRY(&transfer, call)

/* Goes on with `call`, which may use `done`, until `size` bytes have got through. */
#define RETRY_ALL(transfer, size, call)                                     \
	({                                                                  \
		size_t done = 0;                                            \
		ssize_t step_;                                              \
		do {                                                        \
			step_ = RETRY(transfer, call);                      \
			done += step_ > 0 ? step_ : 0;                      \
		} while (step_ > 0 && done < (size) && (transfer)->blocks); \
		done ? (ssize_t)done : step_;                               \
	})

static bool reads_randomness(int descriptor, void *buffer, size_t size)
{
	if (!baton_self || !baton_is_random_device(descriptor))
		return false;

	baton_fill_randomly(buffer, size);
	return true;
}

INTERPOSE ssize_t read(int descriptor, void *buffer, size_t size)
{
	if (reads_randomness(descriptor, buffer, size))
		return (ssize_t)size;

	TRANSFER(descriptor, POLLIN, 0, REAL(read)(descriptor, buffer, size));
}

INTERPOSE ssize_t __read_chk(int descriptor, void *buffer, size_t size, size_t room)
{
	if (size <= room && reads_randomness(descriptor, buffer, size))
		return (ssize_t)size;

	TRANSFER(descriptor, POLLIN, 0, REAL(__read_chk)(descriptor, buffer, size, room));
}

INTERPOSE ssize_t readv(int descriptor, const struct iovec *parts, int count)
{
	TRANSFER(descriptor, POLLIN, 0, REAL(readv)(descriptor, parts, count));
}

static bool waits_for_all(int descriptor, int flags)
{
	int type = 0;
	socklen_t size = sizeof(type);

	return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
	       !getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) && type == SOCK_STREAM;
}

static ssize_t receive(struct thread *self, int descriptor, char *buffer, size_t size, int flags,
		       __SOCKADDR_ARG sender, socklen_t *sender_size)
{
	struct transfer transfer;

	if (!self)
		return REAL(recvfrom)(descriptor, buffer, size, flags, sender, sender_size);

	transfer = begin(self, descriptor, POLLIN, flags);
	return RETRY_ALL(
		&transfer, waits_for_all(descriptor, flags) ? size : 0,
		REAL(recvfrom)(descriptor, buffer + done, size - done, flags, sender, sender_size));
}

INTERPOSE ssize_t recv(int descriptor, void *buffer, size_t size, int flags)
{
	CONTROLLED(self);

	return receive(self, descriptor, buffer, size, flags, (__SOCKADDR_ARG){NULL}, NULL);
}

INTERPOSE ssize_t recvfrom(int descriptor, void *buffer, size_t size, int flags,
			   __SOCKADDR_ARG sender, socklen_t *sender_size)
{
	CONTROLLED(self);

	return receive(self, descriptor, buffer, size, flags, sender, sender_size);
}

INTERPOSE int accept(int descriptor, __SOCKADDR_ARG peer, socklen_t *size)
{
	TRANSFER(descriptor, POLLIN, 0, REAL(accept)(descriptor, peer, size));
}

INTERPOSE int accept4(int descriptor, __SOCKADDR_ARG peer, socklen_t *size, int flags)
{
	TRANSFER(descriptor, POLLIN, 0, REAL(accept4)(descriptor, peer, size, flags));
}

INTERPOSE int eventfd_read(int descriptor, eventfd_t *value)
{
	TRANSFER(descriptor, POLLIN, 0, REAL(eventfd_read)(descriptor, value));
}

INTERPOSE int eventfd_write(int descriptor, eventfd_t value)
{
	TRANSFER(descriptor, POLLOUT, 0, REAL(eventfd_write)(descriptor, value));
}

INTERPOSE ssize_t write(int descriptor, const void *buffer, size_t size)
{
	CONTROLLED(self);
	struct transfer transfer;

	if (!self || !baton_is_channel(descriptor))
		return REAL(write)(descriptor, buffer, size);

	transfer = begin(self, descriptor, POLLOUT, 0);
	return RETRY_ALL(&transfer, size,
			 REAL(write)(descriptor, (const char *)buffer + done, size - done));
}

static ssize_t send_to(struct thread *self, int descriptor, const char *buffer, size_t size,
		       int flags, __CONST_SOCKADDR_ARG peer, socklen_t peer_size)
{
	struct transfer transfer;

	if (!self)
		return REAL(sendto)(descriptor, buffer, size, flags, peer, peer_size);

	transfer = begin(self, descriptor, POLLOUT, flags);
	return RETRY_ALL(
		&transfer, size,
		REAL(sendto)(descriptor, buffer + done, size - done, flags, peer, peer_size));
}

INTERPOSE ssize_t send(int descriptor, const void *buffer, size_t size, int flags)
{
	CONTROLLED(self);

	return send_to(self, descriptor, buffer, size, flags, (__CONST_SOCKADDR_ARG){NULL}, 0);
}

INTERPOSE ssize_t sendto(int descriptor, const void *buffer, size_t size, int flags,
			 __CONST_SOCKADDR_ARG peer, socklen_t peer_size)
{
	CONTROLLED(self);

	return send_to(self, descriptor, buffer, size, flags, peer, peer_size);
}

static size_t total_size(const struct iovec *parts, size_t count)
{
	size_t total = 0;

	for (size_t index = 0; index < count; index++)
		total += parts[index].iov_len;
	return total;
}

/* What is left of the part in which the first `done` bytes end. */
static struct iovec rest_of(const struct iovec *parts, size_t done)
{
	while (done >= parts->iov_len)
		done -= parts++->iov_len;
	return (struct iovec){(char *)parts->iov_base + done, parts->iov_len - done};
}

static ssize_t write_parts(int descriptor, const struct iovec *parts, int count, size_t done)
{
	const struct iovec rest = done ? rest_of(parts, done) : (struct iovec){0};

	return REAL(writev)(descriptor, done ? &rest : parts, done ? 1 : count);
}

INTERPOSE ssize_t writev(int descriptor, const struct iovec *parts, int count)
{
	CONTROLLED(self);
	struct transfer transfer;

	if (!self || !baton_is_channel(descriptor))
		return REAL(writev)(descriptor, parts, count);

	transfer = begin(self, descriptor, POLLOUT, 0);
	return RETRY_ALL(&transfer, total_size(parts, count),
			 write_parts(descriptor, parts, count, done));
}

static ssize_t send_parts(int descriptor, const struct msghdr *message, int flags, size_t done)
{
	struct iovec rest = done ? rest_of(message->msg_iov, done) : (struct iovec){0};
	const struct msghdr remainder = {.msg_iov = &rest, .msg_iovlen = 1};

	return REAL(sendmsg)(descriptor, done ? &remainder : message, flags);
}

INTERPOSE ssize_t sendmsg(int descriptor, const struct msghdr *message, int flags)
{
	CONTROLLED(self);
	struct transfer transfer;

	if (!self)
		return REAL(sendmsg)(descriptor, message, flags);

	transfer = begin(self, descriptor, POLLOUT, flags);
	return RETRY_ALL(&transfer, total_size(message->msg_iov, message->msg_iovlen),
			 send_parts(descriptor, message, flags, done));
}

static ssize_t receive_parts(int descriptor, struct msghdr *message, int flags, size_t done)
{
	struct iovec rest = done ? rest_of(message->msg_iov, done) : (struct iovec){0};
	struct msghdr remainder = {.msg_iov = &rest, .msg_iovlen = 1};

	return REAL(recvmsg)(descriptor, done ? &remainder : message, flags);
}

INTERPOSE ssize_t recvmsg(int descriptor, struct msghdr *message, int flags)
{
	CONTROLLED(self);
	struct transfer transfer;

	if (!self)
		return REAL(recvmsg)(descriptor, message, flags);

	transfer = begin(self, descriptor, POLLIN, flags);
	return RETRY_ALL(&transfer,
			 waits_for_all(descriptor, flags)
				 ? total_size(message->msg_iov, message->msg_iovlen)
				 : 0,
			 receive_parts(descriptor, message, flags, done));
}

/* A connection that is under way answers a second call with how it went. */
static int try_connect(const struct transfer *transfer, __CONST_SOCKADDR_ARG peer, socklen_t size)
{
	const int result = REAL(connect)(transfer->channel.fd, peer, size);

	if (result && transfer->blocks && (errno == EINPROGRESS || errno == EALREADY))
		errno = EAGAIN;
	return result;
}

INTERPOSE int connect(int descriptor, __CONST_SOCKADDR_ARG peer, socklen_t size)
{
	CONTROLLED(self);
	struct transfer transfer;

	if (!self)
		return REAL(connect)(descriptor, peer, size);

	transfer = begin(self, descriptor, POLLOUT, 0);
	return (int)RETRY(&transfer, try_connect(&transfer, peer, size));
}

INTERPOSE int shutdown(int descriptor, int how)
{
	TRANSFER(descriptor, POLLOUT, MSG_DONTWAIT, REAL(shutdown)(descriptor, how));
}

static int close_channel(int descriptor)
{
	if (baton_this_thread)
		baton_forget_timer(descriptor);
	return REAL(close)(descriptor);
}

INTERPOSE int close(int descriptor)
{
	TRANSFER(descriptor, POLLOUT, MSG_DONTWAIT, close_channel(descriptor));
}
