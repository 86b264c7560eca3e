/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* Reads the arguments of a system call that the current task is about to make. */
#ifndef BATON_LINUX_ARGUMENTS_H
#define BATON_LINUX_ARGUMENTS_H

#include <linux/uaccess.h>

#include "../runtime.h"

struct baton_arguments {
	unsigned long words[6];
};

static inline struct baton_arguments baton_arguments_in(const struct pt_regs *registers)
{
	return (struct baton_arguments){{registers->di, registers->si, registers->dx,
					 registers->r10, registers->r8, registers->r9}};
}

/* The word at an address in user space, or 0 if it is not in memory. The read is not traced. */
static inline u64 baton_word_at(unsigned long address)
{
	struct baton_thread *muted = baton_begin_mute();
	u64 word;

	if (copy_from_user_nofault(&word, (const void __user *)address, sizeof(word)))
		word = 0;
	baton_end_mute(muted);
	return word;
}

#endif
