// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The user's modules. One that a run has unloaded is loaded again, which is faster than restoring
 * the VM. The host knows its code by address, so that will do only if it comes to lie where it was.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "guest.h"
#include "preparation.h"

struct module {
	char *name;
	char *parameters;
	/* Its sections, but for those that are freed after its init. */
	char *layout;
};

static struct module *modules;
static size_t module_count;

/* A line for each section: the module, the section and its address. The caller frees it. */
static char *list_sections(const char *module, bool with_init)
{
	char pattern[PATH_MAX];
	glob_t sections = {0};
	char *text = NULL;
	size_t size = 0;
	FILE *lines = open_memstream(&text, &size);

	snprintf(pattern, sizeof(pattern), "/sys/module/%s/sections/*", module);
	if (!lines || glob(pattern, GLOB_PERIOD, NULL, &sections))
		fail("find a module's sections");

	for (size_t index = 0; index < sections.gl_pathc; index++) {
		const char *name = basename(sections.gl_pathv[index]);
		const bool is_freed = !strncmp(name, ".init", strlen(".init")) ||
				      !strcmp(name, ".symtab") || !strcmp(name, ".strtab");
		const int file = open(sections.gl_pathv[index], O_RDONLY);
		char address[32] = "";

		if (read(file, address, sizeof(address) - 1) > 0 && (with_init || !is_freed))
			fprintf(lines, "%s %s %s", module, name, address);
		close(file);
	}

	globfree(&sections);
	fclose(lines);
	return text;
}

/* Returns 0 or an error number. */
static int load(const struct module *module)
{
	char path[PATH_MAX];
	int object;
	int error;

	snprintf(path, sizeof(path), BATON_MODULE_FOLDER "/%s.ko", module->name);
	object = open(path, O_RDONLY);
	error = syscall(SYS_finit_module, object, module->parameters, 0) ? errno : 0;
	close(object);
	return error;
}

static void add_module(char *line, int output)
{
	struct module *module;
	char *sections;
	int error;

	modules = reallocarray(modules, ++module_count, sizeof(*modules));
	if (!modules)
		fail("note a module");

	module = &modules[module_count - 1];
	module->name = strdup(strsep(&line, " "));
	module->parameters = strdup(strsep(&line, "\n"));

	/* For the host, should the kernel die or hang in there. */
	snprintf(mailbox->message, sizeof(mailbox->message), "%s", module->name);
	error = load(module);
	if (error)
		refuse_test("%s: %s", module->name, strerror(error));
	mailbox->message[0] = '\0';

	module->layout = list_sections(module->name, false);
	sections = list_sections(module->name, true);
	dprintf(output, "%s", sections);
	free(sections);
}

void load_modules(void)
{
	FILE *list = fopen(BATON_MODULE_LIST, "r");
	const int output = open("/dev/baton", O_WRONLY);
	char *line = NULL;
	size_t capacity = 0;

	if (!list || output < 0)
		fail("read the list of modules");

	while (getline(&line, &capacity, list) > 0)
		add_module(line, output);

	dprintf(output, "\n");
	free(line);
	fclose(list);
	close(output);
}

static bool is_loaded(const struct module *module)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/module/%s/sections", module->name);
	return access(path, F_OK) == 0;
}

static bool reload(const struct module *module)
{
	char *layout;
	bool is_in_place;

	/* What the script did to the module would be lost. */
	if (access(BATON_SETUP_PATH, F_OK) == 0 || load(module))
		return false;

	layout = list_sections(module->name, false);
	is_in_place = strcmp(layout, module->layout) == 0;
	free(layout);
	return is_in_place;
}

void reload_modules(void)
{
	const size_t bit = SYS_delete_module;

	if (!(mailbox->syscalls[bit / 64] >> bit % 64 & 1))
		return;

	for (size_t index = 0; index < module_count && !mailbox->needs_restore; index++) {
		if (!is_loaded(&modules[index]) && !reload(&modules[index]))
			mailbox->needs_restore = true;
	}
}

/* The kernel would start it for each protocol that it lacks, as a process outside the order. */
void turn_off_needless_modprobe(void)
{
	struct utsname system;
	struct stat list;
	char path[PATH_MAX];

	uname(&system);
	snprintf(path, sizeof(path), "/lib/modules/%s/modules.dep", system.release);
	if (stat(path, &list) || list.st_size == 0)
		write_setting("/proc/sys/kernel/modprobe", "\n");
}
