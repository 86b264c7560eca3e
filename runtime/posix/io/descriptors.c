// SPDX-License-Identifier: MIT OR GPL-2.0
#include "descriptors.h"
#include "../hooks/access.h"
#include "../sync/waits.h"
#include "../time/clock.h"

#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* The pipe that leads to the host. */
static struct stat output;

void baton_note_output_channel(void)
{
	fstat(STDOUT_FILENO, &output);
}

bool baton_is_channel(int descriptor)
{
	struct stat file = {0};

	if (baton_syscall(SYS_fstat, descriptor, (long)&file, 0, 0))
		return false;
	if (file.st_dev == output.st_dev && file.st_ino == output.st_ino)
		return false;
	if (S_ISCHR(file.st_mode))
		return isatty(descriptor);

	/* An eventfd and its kin have no type at all. */
	return !S_ISDIR(file.st_mode) && !S_ISBLK(file.st_mode) && !S_ISREG(file.st_mode);
}

void baton_before_receive(struct thread *self)
{
	baton_sync_point(self, BATON_WAIT, 0, DESCRIPTORS, 1);
	baton_test_cancel(self);
}

void baton_before_send(struct thread *self)
{
	baton_sync_point(self, BATON_NOTIFY, 0, DESCRIPTORS, 1);
	baton_order(self, BATON_RELEASES, DESCRIPTORS);
}

void baton_after_transfer(struct thread *self)
{
	baton_order(self, BATON_ACQUIRES, DESCRIPTORS);
	baton_poll_waiters(self);
}

static bool waits_for_descriptors(const struct thread *thread)
{
	return thread->wait.kind == BATON_FOR_DESCRIPTOR && !thread->wait.notified;
}

bool baton_poll_waiters(struct thread *self)
{
	bool woken = false;

	for_each_thread(thread) {
		const struct wait *wait = &thread->wait;

		if (waits_for_descriptors(thread) &&
		    baton_syscall(SYS_poll, (long)wait->descriptors, (long)wait->descriptor_count,
				  0, 0) > 0) {
			baton_wake(self, thread, BATON_BY_CONTEXT);
			woken = true;
		}
	}
	return woken;
}

static bool is_network_socket(int descriptor)
{
	const int saved = errno;
	int family = AF_UNIX;
	socklen_t size = sizeof(family);

	getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &family, &size);
	errno = saved;
	return family != AF_UNIX;
}

bool baton_waits_for_network(void)
{
	for_each_thread(thread) {
		const struct wait *wait = &thread->wait;

		for (nfds_t index = 0;
		     waits_for_descriptors(thread) && index < wait->descriptor_count; index++) {
			if (is_network_socket(wait->descriptors[index].fd))
				return true;
		}
	}
	return false;
}

bool baton_await_descriptors(struct thread *self, struct pollfd *descriptors, nfds_t count,
			     uint64_t deadline, const sigset_t *mask)
{
	const bool woken = baton_sleep(self, (struct wait){
						     .kind = BATON_FOR_DESCRIPTOR,
						     .object = DESCRIPTORS,
						     .deadline = deadline,
						     .cancellable = true,
						     .takes_signals = mask != NULL,
						     .descriptors = descriptors,
						     .descriptor_count = count,
					     });

	baton_test_cancel(self);
	return woken;
}

/* Returns -1 if the mask has let a signal in, and else 0. */
static int take_signals(const sigset_t *mask)
{
	const struct timespec no_time = {0};

	return mask ? REAL(ppoll)(NULL, 0, &no_time, mask) : 0;
}

static int poll_until(struct thread *self, struct pollfd *descriptors, nfds_t count,
		      uint64_t deadline, const sigset_t *mask)
{
	int ready;

	baton_before_receive(self);
	while (!(ready = REAL(poll)(descriptors, count, 0) ?: take_signals(mask)) &&
	       baton_await_descriptors(self, descriptors, count, deadline, mask))
		continue;

	baton_after_transfer(self);
	return ready;
}

INTERPOSE int poll(struct pollfd *descriptors, nfds_t count, int milliseconds)
{
	CONTROLLED(self);

	if (!self)
		return REAL(poll)(descriptors, count, milliseconds);
	return poll_until(self, descriptors, count, baton_deadline_in_ms(milliseconds), NULL);
}

INTERPOSE int ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *span,
		    const sigset_t *mask)
{
	CONTROLLED(self);

	if (!self)
		return REAL(ppoll)(descriptors, count, span, mask);
	return poll_until(self, descriptors, count, baton_deadline_in(span), mask);
}

/* `sets` are for reading, writing and exceptions, and each may be NULL. */
static int select_until(struct thread *self, int limit, fd_set *const sets[3], uint64_t deadline,
			const sigset_t *mask)
{
	static const short events[3] = {POLLIN, POLLOUT, POLLPRI};
	struct pollfd descriptors[FD_SETSIZE];
	struct timeval no_time = {0};
	nfds_t count = 0;

	for (int number = 0; number < limit && number < FD_SETSIZE; number++) {
		descriptors[count] = (struct pollfd){.fd = number};
		for (int set = 0; set < 3; set++) {
			if (sets[set] && FD_ISSET(number, sets[set]))
				descriptors[count].events =
					(short)(descriptors[count].events | events[set]);
		}
		count += descriptors[count].events != 0;
	}

	if (poll_until(self, descriptors, count, deadline, mask) < 0 && errno == EINTR)
		return -1;
	return REAL(select)(limit, sets[0], sets[1], sets[2], &no_time);
}

INTERPOSE int select(int limit, fd_set *readable, fd_set *writable, fd_set *exceptional,
		     struct timeval *span)
{
	CONTROLLED(self);
	fd_set *const sets[] = {readable, writable, exceptional};
	struct timespec time;
	uint64_t deadline;
	int ready;

	if (!self)
		return REAL(select)(limit, readable, writable, exceptional, span);
	if (!span)
		return select_until(self, limit, sets, NEVER, NULL);

	TIMEVAL_TO_TIMESPEC(span, &time);
	deadline = baton_deadline_in(&time);
	ready = select_until(self, limit, sets, deadline, NULL);

	time = to_timespec(deadline > baton_now ? deadline - baton_now : 0);
	TIMESPEC_TO_TIMEVAL(span, &time);
	return ready;
}

INTERPOSE int pselect(int limit, fd_set *readable, fd_set *writable, fd_set *exceptional,
		      const struct timespec *span, const sigset_t *mask)
{
	CONTROLLED(self);
	fd_set *const sets[] = {readable, writable, exceptional};

	if (!self)
		return REAL(pselect)(limit, readable, writable, exceptional, span, mask);
	return select_until(self, limit, sets, baton_deadline_in(span), mask);
}

static int epoll_until(struct thread *self, int epoll, struct epoll_event *events, int room,
		       uint64_t deadline, const sigset_t *mask)
{
	struct pollfd descriptor = {.fd = epoll, .events = POLLIN};
	int ready;

	baton_before_receive(self);
	while (!(ready = REAL(epoll_wait)(epoll, events, room, 0) ?: take_signals(mask)) &&
	       baton_await_descriptors(self, &descriptor, 1, deadline, mask))
		continue;

	baton_after_transfer(self);
	return ready;
}

INTERPOSE int epoll_wait(int epoll, struct epoll_event *events, int room, int milliseconds)
{
	CONTROLLED(self);

	if (!self)
		return REAL(epoll_wait)(epoll, events, room, milliseconds);
	return epoll_until(self, epoll, events, room, baton_deadline_in_ms(milliseconds), NULL);
}

INTERPOSE int epoll_pwait(int epoll, struct epoll_event *events, int room, int milliseconds,
			  const sigset_t *mask)
{
	CONTROLLED(self);

	if (!self)
		return REAL(epoll_pwait)(epoll, events, room, milliseconds, mask);
	return epoll_until(self, epoll, events, room, baton_deadline_in_ms(milliseconds), mask);
}

#if __GLIBC_PREREQ(2, 35)
INTERPOSE int epoll_pwait2(int epoll, struct epoll_event *events, int room,
			   const struct timespec *span, const sigset_t *mask)
{
	CONTROLLED(self);

	if (!self)
		return REAL(epoll_pwait2)(epoll, events, room, span, mask);
	return epoll_until(self, epoll, events, room, baton_deadline_in(span), mask);
}
#endif

INTERPOSE int epoll_ctl(int epoll, int operation, int descriptor, struct epoll_event *event)
{
	CONTROLLED(self);
	int result;

	if (self)
		baton_before_send(self);
	result = REAL(epoll_ctl)(epoll, operation, descriptor, event);
	if (self)
		baton_after_transfer(self);
	return result;
}
