// SPDX-License-Identifier: MIT OR GPL-2.0
/* What the user adds to the machine: disks, modules and a set-up script. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest.h"
#include "preparation.h"

#define DISK_DRIVER "/sys/bus/virtio/drivers/virtio_blk"

static const char *last_part(const char *path)
{
	return strrchr(path, '/') + 1;
}

/* The kernel booted with stand-ins. A new probe reads each disk's size and partitions. */
static void probe_disks(void)
{
	glob_t disks = {0};

	glob(DISK_DRIVER "/virtio*", 0, NULL, &disks);
	for (size_t index = 0; index < disks.gl_pathc; index++) {
		if (!write_setting(DISK_DRIVER "/unbind", last_part(disks.gl_pathv[index])) ||
		    !write_setting(DISK_DRIVER "/bind", last_part(disks.gl_pathv[index])))
			fail("probe a disk");
	}
	globfree(&disks);
}

static void report_sections(int output, const char *module)
{
	char pattern[PATH_MAX];
	glob_t sections = {0};

	snprintf(pattern, sizeof(pattern), "/sys/module/%s/sections/*", module);
	if (glob(pattern, GLOB_PERIOD, NULL, &sections))
		fail("find a module's sections");

	for (size_t index = 0; index < sections.gl_pathc; index++) {
		const int file = open(sections.gl_pathv[index], O_RDONLY);
		char address[32] = "";

		if (read(file, address, sizeof(address) - 1) > 0)
			dprintf(output, "%s %s %s", module, last_part(sections.gl_pathv[index]),
				address);
		close(file);
	}
	globfree(&sections);
}

static void load_module(const char *name, const char *parameters)
{
	char path[PATH_MAX];
	int object;

	snprintf(path, sizeof(path), BATON_MODULE_FOLDER "/%s.ko", name);
	object = open(path, O_RDONLY);

	/* For the host, should the kernel die or hang in there. */
	snprintf(mailbox->message, sizeof(mailbox->message), "%s", name);
	if (syscall(SYS_finit_module, object, parameters, 0))
		refuse_test("%s: %s", name, strerror(errno));

	mailbox->message[0] = '\0';
	close(object);
	unlink(path);
}

static void load_modules(void)
{
	FILE *list = fopen(BATON_MODULE_LIST, "r");
	const int output = open("/dev/baton", O_WRONLY);
	char *line = NULL;
	size_t capacity = 0;

	if (!list || output < 0)
		fail("read the list of modules");

	while (getline(&line, &capacity, list) > 0) {
		char *rest = line;
		const char *name = strsep(&rest, " ");

		load_module(name, strsep(&rest, "\n"));
		report_sections(output, name);
	}

	dprintf(output, "\n");
	free(line);
	fclose(list);
	close(output);
}

static int run_script(void)
{
	const pid_t shell = fork();

	if (shell < 0)
		fail("start the set-up script");
	if (shell == 0) {
		open_standard_streams();
		execl("/bin/sh", "sh", "-e", BATON_SETUP_PATH, NULL);
		fail("start the shell");
	}
	return await_child(shell);
}

void prepare_machine(void)
{
	int status = 0;

	mailbox->phase = BATON_PHASE_LOAD;
	move_to_cpu(housekeeping_cpu());
	unpack_files("");
	probe_disks();
	load_modules();

	/* A request is to complete where its interrupt lands: the CPU that made it may be held. */
	write_settings("/sys/block/vd*/queue/rq_affinity", "0");

	mailbox->phase = BATON_PHASE_SETUP;
	if (access(BATON_SETUP_PATH, F_OK) == 0)
		status = run_script();

	empty_scratch_folder();
	confine_housekeeping();
	move_to_cpu(0);
	reply(BATON_REPLY_RAN, status);
}
