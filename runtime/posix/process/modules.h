/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Finds the loaded file that a pc lies in, and turns the pc into a code address, which is the same
 * wherever that file is loaded (see BATON_MODULE_SHIFT).
 */
#ifndef BATON_POSIX_MODULES_H
#define BATON_POSIX_MODULES_H

#include "../runtime.h"

#pragma GCC visibility push(hidden)

enum code_kind {
	/* The executable, and any library that is instrumented. */
	CODE_OF_PROGRAM,
	CODE_OF_LIBC,
	/* A library that has malloc(). The runtime calls it, and must not find its locks held. */
	CODE_OF_ALLOCATOR,
	CODE_OF_OTHERS,
};

/* From runtime.ld. */
extern const char baton_text_begin[];
extern const char baton_text_end[];

/* Set when the loader has mapped or unmapped code, until the next scan. */
extern bool baton_modules_have_changed;

/* Reads the list of loaded files again, if it has changed. */
void baton_scan_modules(void);
void baton_mark_instrumented(uintptr_t pc);

/* Whether this process has loaded the file, and a thread can be stopped in its code. */
bool baton_may_stop_in(const struct baton_module *shared);

/* For a loaded file. The mailbox only has the base that it had in the last run to load it. */
uintptr_t baton_base_of(const struct baton_module *shared);

bool baton_is_constant(uintptr_t address);
bool baton_is_in_loader(uintptr_t pc);

/* The code address is 0 for a pc in the runtime itself, or in no known file. */
enum code_kind baton_locate(uintptr_t pc, uint64_t *code_address);

/* Before the run's first exec, and after each. The second returns whether it is another program. */
void baton_note_first_program(void);
bool baton_note_new_program(void);

/* Whether this program has no hooks, and has been given the runtime as a shared library. */
bool baton_is_preloaded(void);

#pragma GCC visibility pop

#endif
