/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Branch coverage for the fuzzer, from KCOV's hook. KCOV's own buffer belongs to one task, holds
 * every pass and has to be read in the guest. This follows a run into its deferred work, and lists
 * each branch only the first time that the VM reaches it.
 */
#ifndef BATON_LINUX_COVERAGE_H
#define BATON_LINUX_COVERAGE_H

#include "../runtime.h"

void baton_set_coverage(enum baton_coverage sort);

#endif
