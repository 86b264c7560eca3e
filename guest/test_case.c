// SPDX-License-Identifier: MIT OR GPL-2.0
/* Loads the test case, finds its functions, and serves its marks and its input. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "guest.h"
#include "runtime/core/input.h"

/* A function `void NAME()` under its C name, or else its C++ one. */
static test_function find_function(void *library, const char *name)
{
	char mangled[64];
	void *symbol = dlsym(library, name);

	snprintf(mangled, sizeof(mangled), "_Z%zu%sv", strlen(name), name);
	return (test_function)(symbol ? symbol : dlsym(library, mangled));
}

void baton_hook_mark(const char *name)
{
	char copy[BATON_MARK_SIZE] = "";

	strncpy(copy, name, sizeof(copy) - 1);
	call_runtime(BATON_CALL_MARK, (unsigned long)copy);
}

void baton_hook_input(void *buffer, size_t size, size_t offset)
{
	baton_read_input(&mailbox->input, buffer, size, offset);
}

void load_test_case(struct test_case *test)
{
	void *library = dlopen(BATON_TEST_PATH, RTLD_NOW | RTLD_LOCAL);

	if (!library)
		refuse_test("%s", dlerror());

	test->setup = find_function(library, "test_setup");
	test->end = find_function(library, "test_end");

	for (unsigned int index = 0; index < mailbox->thread_count; index++) {
		char name[32];

		snprintf(name, sizeof(name), "test_thread%u", index + 1);
		test->threads[index] = find_function(library, name);
		if (!test->threads[index])
			refuse_test("it has no %s", name);
	}

	/* A failed look-up leaves a message for the test's own dlerror() to find. */
	dlerror();
	test->loaded = true;
}
