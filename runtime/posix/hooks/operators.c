// SPDX-License-Identifier: MIT OR GPL-2.0
#include "operators.h"
#include "../process/modules.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* Compilers start each function at a multiple of this, so a jump has room in any. */
#define FUNCTION_ALIGNMENT 16

/* The parts of their mangled names. Not every pair exists. */
static const char *const operators[] = {"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", NULL};
static const char *const parameters[] = {"",
					 "m",
					 "RKSt9nothrow_t",
					 "St11align_val_t",
					 "mSt11align_val_t",
					 "St11align_val_tRKSt9nothrow_t",
					 NULL};

static bool write_jump(uint8_t *code, const void *target)
{
	/* movabs $target, %r11; jmp *%r11 */
	uint8_t jump[] = {0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0xe3};

	if (!target || (uintptr_t)code % FUNCTION_ALIGNMENT ||
	    mprotect(code - (uintptr_t)code % PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC))
		return false;

	memcpy(jump + 2, (const void *)&target, sizeof(target));
	memcpy(code, jump, sizeof(jump));
	return true;
}

static bool redirect(const char *name, void *library)
{
	uint8_t *code = dlsym(RTLD_DEFAULT, name);
	uint64_t code_address;

	return !code || baton_locate((uintptr_t)code, &code_address) != CODE_OF_ALLOCATOR ||
	       (library && write_jump(code, dlsym(library, name)));
}

bool baton_redirect_operators(void)
{
	void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
	bool is_done = true;
	char name[64];

	for (const char *const *start = operators; *start; start++) {
		for (const char *const *rest = parameters; *rest; rest++) {
			snprintf(name, sizeof(name), "%s%s", *start, *rest);
			is_done &= redirect(name, library);
		}
	}

	/* The program must not find an error from these look-ups. */
	dlerror();
	return is_done;
}
