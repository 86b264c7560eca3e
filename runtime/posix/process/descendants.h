/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * A child process is not traced, but it keeps in step with the run, so that a schedule repeats.
 * A forked child is held at its start until no thread can run, or one gives way. From then on the
 * run waits after each of its system calls until all of its descendants have blocked or ended.
 *
 * One that keeps running for long, or that sleeps, still acts in real time.
 */
#ifndef BATON_POSIX_DESCENDANTS_H
#define BATON_POSIX_DESCENDANTS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* The parent calls this before it forks, and the child passes the result to baton_hold_child(). */
uint32_t baton_prepare_hold(void);
void baton_hold_child(uint32_t releases);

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
