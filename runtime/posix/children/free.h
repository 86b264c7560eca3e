/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Some children cannot be contexts, such as one that executes a statically linked program. The host
 * then makes the run again, and leaves all children of the test free, which is a loss.
 *
 * A free child is not traced, but it keeps in step with the run, so that a schedule repeats.
 * A forked child is held at its start until no thread can run, or one gives way. From then on the
 * run waits after each of its system calls until all of its descendants have blocked or ended.
 *
 * One that keeps running for long, or that sleeps, still acts in real time.
 */
#ifndef BATON_POSIX_FREE_H
#define BATON_POSIX_FREE_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

static inline bool baton_are_children_free(void)
{
	return baton_mailbox->options & BATON_FREE_CHILDREN;
}

/* Ends the run, and asks the host for that. The obstacle is a clause about the program. */
_Noreturn void baton_free_children(const char *obstacle);

/* The point before a free child starts, and the clone call that starts it. */
void baton_before_free_child(struct thread *self);
long baton_start_free_child(const struct syscall *call);

/* For a child that has been forked without the runtime seeing the call. */
void baton_become_free(void);

/* Lets the children that are held begin. Returns whether there were any. */
bool baton_release_children(void);

/* There may be a child that the run has not seen yet. */
void baton_expect_children(void);

/* Waits until no descendant is running. Returns false at once if there has been none. */
bool baton_let_children_settle(void);

/* Whether a descendant may still do something. It says so a few more times after the last ends. */
bool baton_has_children(void);

#pragma GCC visibility pop

#endif
