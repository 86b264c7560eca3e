/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The scheduler's private header, after those that one version or another takes for granted. */
#ifndef BATON_RUN_QUEUES_H
#define BATON_RUN_QUEUES_H

#include <linux/mmu_context.h>
#include <linux/sched/cputime.h>

#include "../../../sched/sched.h"

#endif
