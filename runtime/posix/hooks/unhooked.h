/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* Does for an instruction at which a thread has trapped what a hook would do: see traps.h. */
#ifndef BATON_POSIX_UNHOOKED_H
#define BATON_POSIX_UNHOOKED_H

#include "../runtime.h"

#include <ucontext.h>

#pragma GCC visibility push(hidden)

enum trap_effect {
	TRAP_WITHOUT_ACCESS,
	/* The thread's own stack, or constants. That was no point. */
	TRAP_ON_PRIVATE_MEMORY,
	TRAP_ON_SHARED_MEMORY,
};

/* `next` is the instruction that follows. If this one is emulated, the registers point there. */
enum trap_effect baton_pass_unhooked(struct thread *self, const struct baton_trap *trap,
				     uintptr_t next, greg_t *registers);

#pragma GCC visibility pop

#endif
