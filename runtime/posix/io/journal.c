// SPDX-License-Identifier: MIT OR GPL-2.0
#include "journal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* It would be copied twice for each run. */
#define LARGEST_FILE (64l << 20)

/* Half of the slots stay empty. A path that finds no room gets an entry for each change. */
#define PATH_SLOTS (1u << 13)

/* Hashes of the paths that are in the journal. */
static RUN_WIDE uint64_t known_paths[PATH_SLOTS];
static RUN_WIDE uint32_t known_count;

/* A thread's stack may be small. */
static char absolute[PATH_MAX];
static char scratch[PATH_MAX];
static char copy[PATH_MAX];

static bool make_absolute(int directory, const char *path)
{
	long length = 0;

	if (path[0] != '/') {
		snprintf(scratch, sizeof(scratch),
			 directory == AT_FDCWD ? "/proc/thread-self/cwd"
					       : "/proc/thread-self/fd/%d",
			 directory);
		length = readlink(scratch, absolute, sizeof(absolute));
	}
	return length >= 0 && length + 1 + strnlen(path, PATH_MAX) < sizeof(absolute) &&
	       sprintf(absolute + length, "%s%s", length && path[0] ? "/" : "", path) >= 0;
}

static bool is_new_path(void)
{
	uint64_t hash = 1;
	uint32_t slot;

	for (const char *letter = absolute; *letter; letter++)
		hash = baton_mix(hash, (uint8_t)*letter);

	for (slot = hash % PATH_SLOTS; known_paths[slot]; slot = (slot + 1) % PATH_SLOTS) {
		if (known_paths[slot] == hash)
			return false;
	}
	if (known_count < PATH_SLOTS / 2) {
		known_paths[slot] = hash;
		known_count++;
	}
	return true;
}

static bool has_room(size_t entries)
{
	return baton_mailbox->status.journal_size + entries * (PATH_MAX + 1) <= BATON_JOURNAL_SIZE;
}

static void append(enum baton_journal_entry kind)
{
	uint32_t *size = &baton_mailbox->status.journal_size;

	*size += sprintf(baton_mailbox->journal + *size, "%c%s", kind, absolute) + 1;
}

static bool copy_file(const struct stat *file)
{
	const struct timespec times[] = {file->st_atim, file->st_mtim};
	const int from = open(absolute, O_RDONLY | O_CLOEXEC);
	const int to = open(copy, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR);
	const bool is_done = file->st_size <= LARGEST_FILE &&
			     sendfile(to, from, NULL, file->st_size) == file->st_size &&
			     !fchmod(to, file->st_mode) && !futimens(to, times);

	close(from);
	close(to);
	return is_done;
}

static bool make_copy(const struct stat *file)
{
	long length;

	snprintf(copy, sizeof(copy), "%s/%u", baton_mailbox->copies_folder,
		 baton_mailbox->status.journal_size);
	if (S_ISREG(file->st_mode))
		return copy_file(file);
	if (S_ISDIR(file->st_mode))
		return !mkdir(copy, 0) && !chmod(copy, file->st_mode);

	length = readlink(absolute, scratch, sizeof(scratch) - 1);
	scratch[length > 0 ? length : 0] = '\0';
	return !symlink(scratch, copy);
}

/* Devices, pipes and sockets have no contents to keep, and nor have the files of /proc and /sys. */
static bool has_contents(const struct stat *file)
{
	return (S_ISREG(file->st_mode) || S_ISDIR(file->st_mode) || S_ISLNK(file->st_mode)) &&
	       file->st_nlink && strncmp(absolute, "/proc/", strlen("/proc/")) != 0 &&
	       strncmp(absolute, "/sys/", strlen("/sys/")) != 0;
}

static void preserve_absolute(void)
{
	struct stat file;
	const bool exists = !lstat(absolute, &file);

	if ((exists ? !has_contents(&file) : errno != ENOENT) || !is_new_path())
		return;

	if (has_room(1) && (!exists || make_copy(&file)))
		append(exists ? BATON_WAS_COPIED : BATON_WAS_ABSENT);
	else if (!access(absolute, W_OK))
		baton_note_outside(BATON_OUTSIDE_FILES);
}

void baton_preserve(int directory, const char *path, bool follows)
{
	const int saved = errno;
	struct stat file;

	if (make_absolute(directory, path)) {
		const bool is_link = !lstat(absolute, &file) && S_ISLNK(file.st_mode);

		if (!is_link || !follows ||
		    (realpath(absolute, scratch) && make_absolute(AT_FDCWD, scratch)))
			preserve_absolute();
	}
	errno = saved;
}

void baton_note_rename(int old_directory, const char *old_path, int directory, const char *path)
{
	const int saved = errno;
	struct stat file;

	if (!fstatat(directory, path, &file, AT_SYMLINK_NOFOLLOW) && S_ISDIR(file.st_mode) &&
	    has_room(2) && make_absolute(old_directory, old_path)) {
		append(BATON_WAS_MOVED);
		make_absolute(directory, path);
		append(BATON_WAS_MOVED);

		/* What lies below either name is now another file. */
		memset(known_paths, 0, sizeof(known_paths));
		known_count = 0;
	}
	errno = saved;
}
