/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* Whether a program that is about to be executed can be given the runtime. */
#ifndef BATON_POSIX_EXECUTABLES_H
#define BATON_POSIX_EXECUTABLES_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/*
 * Returns whether the file, or the interpreter of a script, has this runtime linked in. If it has
 * not and cannot take it as a shared library either, this calls baton_free_children().
 */
bool baton_inspect_executable(int directory, const char *path);

#pragma GCC visibility pop

#endif
