/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * A hash of the state that a process could carry from one run into the next. The guest reuses a
 * process only if the hash is unchanged. The list of its system calls would not be enough: an ioctl
 * can set the controlling terminal, and a write can raise a signal.
 */
#ifndef BATON_LINUX_FINGERPRINT_H
#define BATON_LINUX_FINGERPRINT_H

#include "../runtime.h"

long baton_fingerprint(bool with_mappings);

#endif
