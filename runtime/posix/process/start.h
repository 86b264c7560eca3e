/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The fork server. Before the program's first constructor, the runtime maps the mailbox and sets up
 * its parts. It then forks a child for each run that the host asks for, and that child goes on into
 * main(). mailbox.h describes the protocol.
 */
#ifndef BATON_POSIX_START_H
#define BATON_POSIX_START_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* Takes control, if Baton started the program. Returns in each run. Only the first call counts. */
void baton_take_control(void);

#pragma GCC visibility pop

#endif
