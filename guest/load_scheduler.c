// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Loads the BPF scheduler, which stays when this program has ended. It is no part of init, so that
 * no test's process has libbpf in it. Its complaints go to the kernel's console.
 */
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "log.h"
#include "runtime/linux/mailbox.h"

/* The verifier's log has many lines, and its verdict is in the last. */
static int print(enum libbpf_print_level level, const char *format, va_list arguments)
{
	char *text = NULL;

	if (level != LIBBPF_WARN || vasprintf(&text, format, arguments) < 0)
		return 0;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (*line)
			log_line(line);
	}
	free(text);
	return 0;
}

static int fail(const char *action)
{
	log_failure(action, strerror(errno));
	return 1;
}

/*
 * The kernel hands boot arguments that it does not know to init, as variables. libbpf 1.1 has no
 * way to set a member of the operations, so the file's own bytes are changed.
 */
static void set_watchdog(char *file, size_t size)
{
	const char *given = getenv("BATON_WATCHDOG_MS");
	const unsigned int time_out = given ? (unsigned int)strtoul(given, NULL, 10) : 0;
	Elf *elf = time_out && elf_version(EV_CURRENT) ? elf_memory(file, size) : NULL;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *part = elf_nextscn(elf, NULL); part; part = elf_nextscn(elf, part)) {
		const Elf64_Shdr *header = elf64_getshdr(part);

		if (strcmp(elf_strptr(elf, names, header->sh_name), ".struct_ops") == 0)
			memcpy(file + header->sh_offset, &time_out, sizeof(time_out));
	}
	elf_end(elf);
}

static struct bpf_object *open_scheduler(void)
{
	const int descriptor = open(BATON_SCHEDULER_PATH, O_RDONLY);
	const size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
	char *file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0);

	if (file == MAP_FAILED)
		return NULL;

	set_watchdog(file, size);
	return bpf_object__open_mem(file, size, NULL);
}

int main(void)
{
	struct bpf_object *object;
	struct bpf_map *operations;

	libbpf_set_print(print);

	object = open_scheduler();
	if (!object)
		return fail("open the BPF scheduler");

	/* libbpf 1.1 has no name for a section of sleepable operations. */
	operations = bpf_object__find_map_by_name(object, "baton_scheduler");
	bpf_program__set_flags(bpf_object__find_program_by_name(object, "baton_init"),
			       BPF_F_SLEEPABLE);

	if (bpf_object__load(object))
		return fail("load the BPF scheduler");
	if (!bpf_map__attach_struct_ops(operations))
		return fail("enable the BPF scheduler");
	if (syscall(BATON_SYSCALL, BATON_SYSCALL_MAGIC, BATON_CALL_ATTACH,
		    bpf_object__find_map_fd_by_name(object, ".bss")))
		return fail("hand the BPF scheduler to the runtime");
	return 0;
}
