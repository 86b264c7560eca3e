/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Keeps what a run does to files from the next. Before a call changes a path for the first time,
 * the journal notes what was there, and a file is copied. The host undoes the entries after the
 * run, the last one first.
 */
#ifndef BATON_POSIX_JOURNAL_H
#define BATON_POSIX_JOURNAL_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* `directory` is as for openat(). With `follows`, the call changes what a link leads to. */
void baton_preserve(int directory, const char *path, bool follows);

/* After a rename. Only a directory needs this, as a file has been preserved under both names. */
void baton_note_rename(int old_directory, const char *old_path, int directory, const char *path);

#pragma GCC visibility pop

#endif
