/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Waiting for descriptors: poll(), select() and epoll, and what the calls in transfers.c build on.
 * A thread never blocks in the kernel. It sleeps in the runtime with a list of descriptors, and
 * whoever has the baton polls those after each transfer.
 *
 * A channel is a descriptor on which one thread can unblock another. The runtime does not know
 * which of them are connected, so the trace treats them all as one object, DESCRIPTORS.
 */
#ifndef BATON_POSIX_DESCRIPTORS_H
#define BATON_POSIX_DESCRIPTORS_H

#include "../syscalls/dispatch.h"

#include <sys/stat.h>

#pragma GCC visibility push(hidden)

#define DESCRIPTORS ((const void *)BATON_DESCRIPTORS)

enum descriptor_kind {
	DESCRIPTOR_CLOSED,
	DESCRIPTOR_FILE,
	/* A pipe, a socket, an eventfd or a terminal. */
	DESCRIPTOR_CHANNEL,
	/* The pipe that carries the program's output to the host. */
	DESCRIPTOR_OUTPUT,
};

enum descriptor_kind baton_kind_of_descriptor(int descriptor, struct stat *file);

/* The point before a call that reads or polls a channel, and before one that writes to it. */
void baton_before_receive(struct thread *self);
void baton_before_send(struct thread *self);

/* After either kind of call. */
void baton_after_transfer(struct thread *self);

/* Sleeps until one may be ready. Returns false if the deadline came instead. */
bool baton_await_descriptors(struct thread *self, struct pollfd *descriptors, nfds_t count,
			     uint64_t deadline);

/*
 * The same for a call that holds on to its file, as read() does. If the descriptor is closed
 * meanwhile, `channel` gets a copy of it, which the caller has to close.
 */
bool baton_await_channel(struct thread *self, struct pollfd *channel, uint64_t deadline);
void baton_keep_for_waiters(int descriptor);

/* The kernel may from now on send a signal when a descriptor is used. That is a loss. */
void baton_expect_signals_from_io(void);

/* The kernel passes on in its own time what has been written to a terminal, or not yet sent. */
void baton_expect_late_data(void);
bool baton_expects_late_data(void);
bool baton_is_terminal(int descriptor);

/* Wakes the threads whose descriptors are ready. Returns whether there were any. */
bool baton_poll_waiters(struct thread *self);
bool baton_waits_for_network(void);

/* A waiter does that for itself if the holder is in another process. */
void baton_poll_for_holder(struct thread *holder, struct thread *self);

void baton_note_output_channel(void);

syscall_model baton_poll;
syscall_model baton_select;
syscall_model baton_epoll;

#pragma GCC visibility pop

#endif
