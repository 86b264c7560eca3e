/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Makes points of instructions that have no hook: inline assembly, accesses that the compiler has
 * left out, and the atomic instructions and spin loops of prebuilt libraries.
 *
 * The host finds them with a disassembler. When the run starts its second thread, the first byte
 * of each is replaced by an invalid opcode. The handler of that signal works out the address from
 * the registers and passes the point. The thread then goes on in a stub, which is a copy of the
 * instruction and a jump back.
 */
#ifndef BATON_POSIX_TRAPS_H
#define BATON_POSIX_TRAPS_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

void baton_catch_traps(void);

/* Writes the stubs that the loaded modules lack. The server calls it, so that no run has to. */
void baton_prepare_traps(void);

/* Puts in the traps of the loaded modules that have none yet. */
void baton_insert_traps(void);

/* For a child process, which may change how the signal is handled. */
void baton_remove_traps(void);

#pragma GCC visibility pop

#endif
