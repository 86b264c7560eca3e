// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Loads the BPF scheduler, which stays when this program has ended. It is no part of init, so that
 * no test's process has libbpf in it. Its complaints go to the kernel's console.
 */
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/linux/mailbox.h"

/* The kernel refuses a longer message. */
#define LONGEST_LINE 800

static int console = -1;

/* The verifier's log has many lines, and its verdict is in the last. */
static int print(enum libbpf_print_level level, const char *format, va_list arguments)
{
	char *text = NULL;

	if (level != LIBBPF_WARN || vasprintf(&text, format, arguments) < 0)
		return 0;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (*line)
			dprintf(console, "<3>baton: %.*s\n", LONGEST_LINE, line);
	}
	free(text);
	return 0;
}

static int fail(const char *action)
{
	dprintf(console, "<3>baton: cannot %s: %s\n", action, strerror(errno));
	return 1;
}

/* The kernel hands boot arguments that it does not know to init, as variables. */
static void set_watchdog(struct bpf_map *operations)
{
	const char *given = getenv("BATON_WATCHDOG_MS");
	const unsigned int time_out = given ? (unsigned int)strtoul(given, NULL, 10) : 0;
	size_t size = 0;
	void *fields = (void *)bpf_map__initial_value(operations, &size);

	if (time_out && fields && size >= sizeof(time_out))
		memcpy(fields, &time_out, sizeof(time_out));
}

int main(void)
{
	struct bpf_object *object;
	struct bpf_map *operations;

	console = open("/dev/kmsg", O_WRONLY);
	libbpf_set_print(print);

	object = bpf_object__open_file(BATON_SCHEDULER_PATH, NULL);
	if (!object)
		return fail("open the BPF scheduler");

	/* libbpf 1.1 has no name for a section of sleepable operations. */
	operations = bpf_object__find_map_by_name(object, "baton_scheduler");
	bpf_program__set_flags(bpf_object__find_program_by_name(object, "baton_init"),
			       BPF_F_SLEEPABLE);
	set_watchdog(operations);

	if (bpf_object__load(object))
		return fail("load the BPF scheduler");
	if (!bpf_map__attach_struct_ops(operations))
		return fail("enable the BPF scheduler");
	if (syscall(BATON_SYSCALL, BATON_SYSCALL_MAGIC, BATON_CALL_ATTACH,
		    bpf_object__find_map_fd_by_name(object, ".bss")))
		return fail("hand the BPF scheduler to the runtime");
	return 0;
}
