// SPDX-License-Identifier: MIT OR GPL-2.0
#include "descriptors.h"
#include "../children/errands.h"
#include "../hooks/access.h"
#include "../signals/handlers.h"
#include "../signals/sending.h"
#include "../sync/waits.h"
#include "../time/clock.h"
#include "files.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <termios.h>
#include <unistd.h>

/* The program's own new descriptors get the numbers that they would without Baton. */
#define FIRST_KEPT_DESCRIPTOR 768

/* The pipe that leads to the host. */
static RUN_WIDE struct stat output;

static RUN_WIDE bool has_signals_from_io;
static RUN_WIDE bool has_late_data;

void baton_expect_signals_from_io(void)
{
	has_signals_from_io = true;
	baton_note_outside(BATON_OUTSIDE_SIGNAL);
}

void baton_expect_late_data(void)
{
	has_late_data = true;
	baton_note_outside(BATON_OUTSIDE_WAIT);
}

bool baton_expects_late_data(void)
{
	return has_late_data;
}

void baton_note_output_channel(void)
{
	fstat(STDOUT_FILENO, &output);
}

bool baton_is_terminal(int descriptor)
{
	struct termios settings;

	return !baton_syscall(SYS_ioctl, descriptor, TCGETS, (long)&settings, 0);
}

enum descriptor_kind baton_kind_of_descriptor(int descriptor, struct stat *file)
{
	*file = (struct stat){0};
	if (descriptor < 0 || baton_syscall(SYS_fstat, descriptor, (long)file, 0, 0))
		return DESCRIPTOR_CLOSED;
	if (file->st_dev == output.st_dev && file->st_ino == output.st_ino)
		return DESCRIPTOR_OUTPUT;
	if (S_ISCHR(file->st_mode))
		return baton_is_terminal(descriptor) ? DESCRIPTOR_CHANNEL : DESCRIPTOR_FILE;

	/* An eventfd and its kin have no type at all. */
	return S_ISDIR(file->st_mode) || S_ISBLK(file->st_mode) || S_ISREG(file->st_mode)
		       ? DESCRIPTOR_FILE
		       : DESCRIPTOR_CHANNEL;
}

void baton_before_receive(struct thread *self)
{
	baton_sync_point(self, BATON_WAIT, 0, DESCRIPTORS, 1);
	baton_take_signals(self);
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
	if (has_signals_from_io)
		baton_announce_signals(self);
}

static bool waits_for_descriptors(const struct thread *thread)
{
	return thread->wait.kind == BATON_FOR_DESCRIPTOR && !thread->wait.notified;
}

static void poll_locally(struct thread *self, struct thread *waiter)
{
	const struct wait *wait = &waiter->wait;

	if (baton_syscall(SYS_poll, (long)wait->descriptors, (long)wait->descriptor_count, 0, 0) >
	    0)
		baton_wake(self, waiter, BATON_BY_CONTEXT);
}

bool baton_poll_waiters(struct thread *self)
{
	bool woken = false;

	for_each_thread(thread) {
		if (!waits_for_descriptors(thread))
			continue;

		if (is_local(thread))
			poll_locally(self, thread);
		else
			baton_send_errand(thread, ERRAND_POLL);
		woken |= thread->wait.notified;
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

static bool is_for_network(const struct wait *wait)
{
	for (nfds_t index = 0; index < wait->descriptor_count; index++) {
		if (is_network_socket(wait->descriptors[index].fd))
			return true;
	}
	return false;
}

void baton_poll_for_holder(struct thread *holder, struct thread *self)
{
	poll_locally(holder, self);
	self->wait.is_for_network = is_for_network(&self->wait);
}

bool baton_waits_for_network(void)
{
	for_each_thread(thread) {
		if (waits_for_descriptors(thread) &&
		    (is_local(thread) ? is_for_network(&thread->wait)
				      : thread->wait.is_for_network))
			return true;
	}
	return false;
}

static bool await(struct thread *self, struct wait wait)
{
	bool woken;

	wait.kind = BATON_FOR_DESCRIPTOR;
	wait.object = DESCRIPTORS;
	wait.cancellable = true;
	woken = baton_sleep(self, wait);
	baton_test_cancel(self);
	return woken;
}

bool baton_await_descriptors(struct thread *self, struct pollfd *descriptors, nfds_t count,
			     uint64_t deadline)
{
	return await(self, (struct wait){.deadline = deadline,
					 .descriptors = descriptors,
					 .descriptor_count = count});
}

bool baton_await_channel(struct thread *self, struct pollfd *channel, uint64_t deadline)
{
	return await(self, (struct wait){.deadline = deadline,
					 .descriptors = channel,
					 .descriptor_count = 1,
					 .holds_file = true});
}

void baton_keep_for_waiters(int descriptor)
{
	for_each_thread(thread) {
		struct pollfd *channel = thread->wait.descriptors;

		if (is_local(thread) && thread->wait.kind == BATON_FOR_DESCRIPTOR &&
		    thread->wait.holds_file && channel->fd == descriptor)
			channel->fd = (int)baton_syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC,
							 FIRST_KEPT_DESCRIPTOR, 0);
	}
}

struct poll_call {
	/* The call without its time-out, which returns 0 if nothing is ready. */
	struct syscall attempt;
	struct pollfd *descriptors;
	nfds_t count;
	uint64_t deadline;
	/* The signals to block during the wait, or NULL. */
	const uint64_t *mask;
};

static long poll_until(struct thread *self, const struct poll_call *call)
{
	uint64_t usual_mask = 0;
	long ready;

	baton_before_receive(self);
	ready = baton_perform(&call->attempt);
	for (nfds_t index = 0; ready >= 0 && index < call->count; index++)
		baton_touch_descriptor(self, call->descriptors[index].fd, false);

	if (!ready) {
		baton_forget_interruption(self);
		if (call->mask) {
			baton_order(self, 0, SIGNALS);
			usual_mask = baton_set_mask(self, *call->mask);
		}

		while (!ready && !baton_was_interrupted(self, false) &&
		       baton_await_descriptors(self, call->descriptors, call->count,
					       call->deadline))
			ready = baton_perform(&call->attempt);
		if (!ready && baton_was_interrupted(self, false))
			ready = -EINTR;

		if (call->mask)
			baton_set_mask(self, usual_mask);
	}

	baton_after_transfer(self);
	return ready;
}

static struct poll_call poll_of(struct pollfd *descriptors, nfds_t count)
{
	return (struct poll_call){
		{SYS_poll, {(long)descriptors, (long)count}, NULL}, descriptors, .count = count};
}

long baton_poll(struct thread *self, const struct syscall *call)
{
	const long *arguments = call->arguments;
	struct poll_call poll = poll_of((struct pollfd *)arguments[0], (unsigned int)arguments[1]);

	if (call->number == SYS_poll) {
		poll.deadline = baton_deadline_in_ms((int)arguments[2]);
	} else {
		poll.deadline = baton_deadline_in((const struct timespec *)arguments[2]);
		poll.mask = (const uint64_t *)arguments[3];
	}
	return poll_until(self, &poll);
}

/* The arguments are the limit, and the sets for reading, writing and exceptions, or NULL. */
static nfds_t list_selected(const long *arguments, struct pollfd *descriptors)
{
	static const short events[3] = {POLLIN, POLLOUT, POLLPRI};
	nfds_t count = 0;

	for (int number = 0; number < (int)arguments[0] && number < FD_SETSIZE; number++) {
		descriptors[count] = (struct pollfd){.fd = number};
		for (int set = 0; set < 3; set++) {
			if (arguments[1 + set] && FD_ISSET(number, (fd_set *)arguments[1 + set]))
				descriptors[count].events =
					(short)(descriptors[count].events | events[set]);
		}
		count += descriptors[count].events != 0;
	}
	return count;
}

long baton_select(struct thread *self, const struct syscall *call)
{
	const long *arguments = call->arguments;
	const bool has_timeval = call->number == SYS_select;
	struct pollfd descriptors[FD_SETSIZE];
	struct poll_call poll = poll_of(descriptors, list_selected(arguments, descriptors));
	struct timespec *span = (struct timespec *)arguments[4];
	struct timespec time = {0};
	long ready;

	/* A timeval has the same layout, with microseconds. */
	if (span)
		time = (struct timespec){span->tv_sec, span->tv_nsec * (has_timeval ? 1000 : 1)};
	poll.deadline = baton_deadline_in(span ? &time : NULL);
	if (!has_timeval && arguments[5])
		poll.mask = *(const uint64_t **)arguments[5];

	ready = poll_until(self, &poll);
	if (span && poll.deadline != NEVER) {
		*span = to_timespec(poll.deadline > baton_now ? poll.deadline - baton_now : 0);
		span->tv_nsec /= has_timeval ? 1000 : 1;
	}
	if (ready == -EINTR)
		return ready;

	time = (struct timespec){0};
	return baton_perform(&(struct syscall){
		SYS_select,
		{arguments[0], arguments[1], arguments[2], arguments[3], (long)&time},
		NULL});
}

long baton_epoll(struct thread *self, const struct syscall *call)
{
	const long *arguments = call->arguments;
	struct pollfd descriptor = {.fd = (int)arguments[0], .events = POLLIN};
	struct poll_call poll = {
		{SYS_epoll_wait, {arguments[0], arguments[1], arguments[2]}, NULL},
		&descriptor,
		1,
		call->number == SYS_epoll_pwait2
			? baton_deadline_in((const struct timespec *)arguments[3])
			: baton_deadline_in_ms((int)arguments[3]),
		call->number == SYS_epoll_wait ? NULL : (const uint64_t *)arguments[4],
	};

	return poll_until(self, &poll);
}
