/* SPDX-License-Identifier: MIT OR GPL-2.0 */
#ifndef BATON_PSEUDO_CALLS_H
#define BATON_PSEUDO_CALLS_H

/* `number` is BATON_FIRST_PSEUDO_CALL or more: see calls.h. */
long make_pseudo_call(long number, const long *arguments);

#endif
