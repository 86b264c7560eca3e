/* SPDX-License-Identifier: MIT OR GPL-2.0 */
#ifndef BATON_GUEST_LOG_H
#define BATON_GUEST_LOG_H

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The kernel refuses a longer message. */
#define LONGEST_MESSAGE 800

/* Writes a line to the kernel's console. dprintf() cannot, as it seeks first. */
static inline void log_line(const char *line)
{
	char message[LONGEST_MESSAGE + 16];
	const int console = open("/dev/kmsg", O_WRONLY);

	snprintf(message, sizeof(message), "<0>baton: %.*s\n", LONGEST_MESSAGE, line);
	if (write(console, message, strlen(message)) < 0)
		perror("/dev/kmsg");
	close(console);
}

static inline void log_failure(const char *action, const char *cause)
{
	char line[LONGEST_MESSAGE];

	snprintf(line, sizeof(line), "cannot %s: %s", action, cause);
	log_line(line);
}

#endif
