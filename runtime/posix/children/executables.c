// SPDX-License-Identifier: MIT OR GPL-2.0
#include "executables.h"
#include "free.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel follows this many scripts to their interpreters, and reads this much of each. */
#define MAX_INTERPRETERS 4
#define FIRST_BYTES 256

static _Noreturn void refuse(const char *path, const char *reason)
{
	const char *slash = strrchr(path, '/');
	char obstacle[sizeof(baton_mailbox->status.child_obstacle)];

	snprintf(obstacle, sizeof(obstacle), "it executes %.40s, which %s",
		 slash ? slash + 1 : path, reason);
	baton_free_children(obstacle);
}

static bool read_at(int file, uint64_t offset, void *buffer, size_t size)
{
	return pread(file, buffer, size, (off_t)offset) == (ssize_t)size;
}

static bool uses_glibc(int file, const Elf64_Ehdr *header)
{
	for (size_t index = 0; index < header->e_phnum; index++) {
		char loader[FIRST_BYTES] = "";
		Elf64_Phdr part;

		if (read_at(file, header->e_phoff + index * sizeof(part), &part, sizeof(part)) &&
		    part.p_type == PT_INTERP)
			return pread(file, loader, sizeof(loader) - 1, (off_t)part.p_offset) > 0 &&
			       strstr(loader, "ld-linux");
	}
	return false;
}

/* Returns where the section lies in the file, or 0. */
static uint64_t find_section(int file, const Elf64_Ehdr *header, const char *wanted)
{
	Elf64_Shdr names;
	Elf64_Shdr section;
	char name[32];

	if (!read_at(file, header->e_shoff + header->e_shstrndx * sizeof(names), &names,
		     sizeof(names)))
		return 0;

	for (size_t index = 0; index < header->e_shnum; index++) {
		if (read_at(file, header->e_shoff + index * sizeof(section), &section,
			    sizeof(section)) &&
		    read_at(file, names.sh_offset + section.sh_name, name, strlen(wanted) + 1) &&
		    !memcmp(name, wanted, strlen(wanted) + 1))
			return section.sh_offset;
	}
	return 0;
}

static bool inspect_binary(int file, const Elf64_Ehdr *header, const char *path)
{
	uint64_t version = 0;
	uint64_t place;
	struct stat status;

	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64 ||
	    !uses_glibc(file, header))
		refuse(path, "is not linked dynamically to the C library");
	if (!fstat(file, &status) && (status.st_mode & (S_ISUID | S_ISGID)))
		refuse(path, "changes its user or group");
	if (find_section(file, header, ".note.go.buildid"))
		refuse(path, "schedules its own threads");

	place = find_section(file, header, ".baton");
	if (place && read_at(file, place, &version, sizeof(version)) &&
	    version != BATON_POSIX_VERSION)
		refuse(path, "was built by another version of Baton");
	return place;
}

static bool inspect(int directory, const char *path, int depth)
{
	union {
		Elf64_Ehdr header;
		char text[FIRST_BYTES + 1];
	} start = {.text = ""};
	struct stat status;
	bool has_runtime = false;
	int file;

	/* The exec is going to fail. */
	if (fstatat(directory, path, &status, AT_EMPTY_PATH) || !S_ISREG(status.st_mode) ||
	    !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
		return true;

	snprintf(start.text, sizeof(start.text), "/proc/self/fd/%d", directory);
	file = openat(directory, path[0] ? path : start.text, O_RDONLY | O_CLOEXEC);
	memset(&start, 0, sizeof(start));
	if (read(file, start.text, FIRST_BYTES) < 0)
		refuse(path, "cannot be read");

	if (!memcmp(start.text, ELFMAG, SELFMAG)) {
		has_runtime = inspect_binary(file, &start.header, path);
	} else if (!memcmp(start.text, "#!", 2) && depth < MAX_INTERPRETERS) {
		char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");

		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		has_runtime = inspect(AT_FDCWD, interpreter, depth + 1);
	}

	close(file);
	return has_runtime;
}

bool baton_inspect_executable(int directory, const char *path)
{
	return inspect(directory, path, 0);
}
