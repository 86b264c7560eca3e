/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* Standing in for a library's function, and finding the one that was replaced. */
#ifndef BATON_POSIX_REAL_H
#define BATON_POSIX_REAL_H

#include <stdbool.h>

/* Weak, so that a program that defines the function itself still links. */
#define INTERPOSE __attribute__((weak, visibility("default")))

struct real {
	const char *name;
	void *address;
};

/* dlsym() itself calls calloc() and free(), which may be what it is looking for. */
extern __thread bool baton_in_dlsym __attribute__((tls_model("initial-exec")));

void *baton_find_real(struct real *real);

/* Looks all of them up, so that no run has to, and no lookup clears an error of the program's. */
void baton_find_all_reals(void);

#define REAL(function) REAL_NAMED(function, #function)

#define REAL_NAMED(function, symbol)                                                            \
	({                                                                                      \
		static struct real real_ __attribute__((section("baton_reals"))) = {symbol, 0}; \
		(__typeof__(function) *)(real_.address ?: baton_find_real(&real_));             \
	})

/* A system call that leaves errno alone, and returns its negative. */
static inline long baton_syscall(long number, long first, long second, long third, long fourth)
{
	register long r10 __asm__("r10") = fourth;
	long result;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "0"(number), "D"(first), "S"(second), "d"(third), "r"(r10)
			 : "rcx", "r11", "memory");
	return result;
}

#endif
