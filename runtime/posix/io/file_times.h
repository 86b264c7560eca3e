/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The kernel stamps files by the real clock, and a program compares those times with the virtual
 * one. So stat() and its kin give the virtual time of the run's latest write to a file. A file from
 * before the run keeps its age, if its real time would lie in the future.
 */
#ifndef BATON_POSIX_FILE_TIMES_H
#define BATON_POSIX_FILE_TIMES_H

#include "file_objects.h"

#pragma GCC visibility push(hidden)

/* Before the first run. */
void baton_note_real_start(void);

/* Stores to a shared mapping have been written back to this file. */
void baton_stamp_mapped_file(uint64_t identity);

/* After a call that has succeeded: notes the files that it has written, or corrects its answer. */
void baton_keep_file_times(const struct syscall *call, const struct file_use *use);

#pragma GCC visibility pop

#endif
