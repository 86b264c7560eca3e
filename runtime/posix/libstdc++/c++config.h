/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The headers of this folder stand in for those in libstdc++'s bits/. They bring what the prebuilt
 * library would do unseen into the program, where it gets hooks.
 *
 * With -1, libstdc++ keeps its own instances of all templates but std::string.
 */
#include_next <bits/c++config.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
