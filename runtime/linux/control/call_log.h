/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Lists a test's system calls with their arguments, so that the fuzzer can use the test as a seed.
 */
#ifndef BATON_LINUX_CALL_LOG_H
#define BATON_LINUX_CALL_LOG_H

#include "../runtime.h"

/* Starts the log, if the host has asked for it. */
int baton_log_calls(void);

#endif
