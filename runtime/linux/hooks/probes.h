/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The probes on the scheduler's and the system calls' tracepoints. They tell the core when a
 * context sleeps or is woken, and keep baton_running up to date across context switches.
 */
#ifndef BATON_LINUX_PROBES_H
#define BATON_LINUX_PROBES_H

#include "../runtime.h"

int baton_register_probes(void);

#endif
