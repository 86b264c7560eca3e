// SPDX-License-Identifier: MIT OR GPL-2.0
/* Lets the fuzzer's programs call the same helpers that a test case gets as source. */
#include "pseudo_calls.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls.h"

/* The other helpers are only for test cases. */
#pragma GCC diagnostic ignored "-Wunused-function"

#include "helpers/memory.inc"

#include "helpers/devices.inc"
#include "helpers/network.inc"

static void map_given_memory(void)
{
	if (mmap((void *)MEMORY, BATON_GIVEN_MEMORY_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == MAP_FAILED)
		abort();
}

#define CALL_WITH_0(name) (name(), 0)
#define CALL_WITH_1(name) name(arguments[0])
#define CALL_WITH_2(name) name(arguments[0], arguments[1])
#define CALL_WITH_3(name) name(arguments[0], arguments[1], arguments[2])

#define NUMBER(name, count) NUMBER_OF_##name,
#define CASE(name, count)      \
	case NUMBER_OF_##name: \
		return CALL_WITH_##count(name);

enum {
	BATON_PSEUDO_CALLS(NUMBER)
};

long make_pseudo_call(long number, const long *arguments)
{
	switch (number - BATON_FIRST_PSEUDO_CALL) {
		BATON_PSEUDO_CALLS(CASE)
	default:
		errno = ENOSYS;
		return -1;
	}
}
