/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The end of a child process. Its descriptors close and its parent gets SIGCHLD only once it is
 * dead, and who can run next depends on that. So a child dies with the baton. The watcher, a parked
 * thread of the first process, sees that, wakes whom it concerns, and passes the baton on in the
 * dead thread's name.
 *
 * How a child ends is no failure by itself. That is for its parent to judge.
 */
#ifndef BATON_POSIX_DEATHS_H
#define BATON_POSIX_DEATHS_H

#include "../syscalls/dispatch.h"

#pragma GCC visibility push(hidden)

/* How soon a death is noticed that comes without notice, as by SIGKILL. */
#define WATCH_INTERVAL_NS NS_PER_MS

/* NULL if the first process has no thread left. */
struct thread *baton_watcher(void);
void baton_alert_watcher(void);
void baton_watch_holder(void);

bool baton_is_dead(const struct thread *thread);

/* Waits until a new child has parked, or has died before it could. */
void baton_await_first_answer(struct thread *self, struct thread *child);

/* The last point of a child that is certain to die next. */
void baton_announce_death(struct thread *self);
syscall_model baton_exit_process;

/* Ends the contexts of the other threads of a process, which have been killed. */
void baton_end_other_threads(struct thread *self, const struct process *process);

/* Releases the locks of a thread that is gone or has executed a program, and drops its calls. */
void baton_abandon_thread(struct thread *self, struct thread *thread);

/*
 * After something that may have sent signals to other processes: waits until each has arrived, and
 * deals with the handlers, wake-ups and deaths that follow.
 */
void baton_await_signal_effects(struct thread *self);

#pragma GCC visibility pop

#endif
