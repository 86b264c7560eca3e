/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The C++ library's operators new and delete call malloc() and free(), where the runtime sees them.
 * An allocator such as jemalloc has operators of its own, which do not. The runtime cannot define
 * them too, as a static C++ library would then be left out of the link. So each of the allocator's
 * is overwritten with a jump to the C++ library's.
 */
#ifndef BATON_POSIX_OPERATORS_H
#define BATON_POSIX_OPERATORS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

/* Returns whether all memory from those operators now comes through malloc(). */
bool baton_redirect_operators(void);

#pragma GCC visibility pop

#endif
