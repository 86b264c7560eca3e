/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* What sets a socket apart from other channels: its path, TCP's own timers, and time stamps. */
#ifndef BATON_POSIX_SOCKETS_H
#define BATON_POSIX_SOCKETS_H

#include "file_objects.h"

#include <sys/socket.h>

#pragma GCC visibility push(hidden)

/* One of a socket's options that are an int, or -1. */
int baton_socket_option(int descriptor, int level, int name);
void baton_set_socket_option(int descriptor, int level, int name, int value);

/* After the point of a call that may name a Unix socket by its path. */
void baton_touch_socket_path(struct thread *self, const struct syscall *call);

/* After a transfer: has TCP send at once the data and acknowledgements that it would hold back. */
void baton_flush_socket(int descriptor);

/* Gives a message that has been received the virtual time. */
void baton_correct_time_stamps(struct msghdr *message);

syscall_model baton_bind_socket;

#pragma GCC visibility pop

#endif
