/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The ioctls of /dev/planted_bugs and /dev/shelf, for the module and for its tests. */
#ifndef PLANTED_BUGS_INTERFACE_H
#define PLANTED_BUGS_INTERFACE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SCENARIO_TEXT_SIZE 32

struct scenario_choice {
	char name[SCENARIO_TEXT_SIZE];
	__u32 fixed;
};

/* Gives the open file a fresh scenario. */
#define SCENARIO_SET_UP _IOW('s', 1, struct scenario_choice)

/* Does the part of the thread whose number, from 1, is the argument. Each part may run once. */
#define SCENARIO_RUN _IO('s', 2)

/* Takes the scenario down once no part is running, and says in words who came first. */
#define SCENARIO_FINISH _IOR('s', 3, char[SCENARIO_TEXT_SIZE])

#define SHELF_PLACES 2

struct shelf_request {
	__u32 place;
	__u32 size;
};

#define SHELF_PUT _IOW('s', 10, struct shelf_request)
#define SHELF_TAKE _IOW('s', 11, struct shelf_request)
#define SHELF_RESIZE _IOW('s', 12, struct shelf_request)
#define SHELF_LEND _IOW('s', 13, struct shelf_request)
#define SHELF_MEASURE _IOW('s', 14, struct shelf_request)

#endif
