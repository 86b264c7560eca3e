/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The differences between versions of sched_ext that the executor meets. */
#ifndef BATON_COMPAT_SCHED_EXT_H
#define BATON_COMPAT_SCHED_EXT_H

#include "../internals/run_queues.h"

#ifdef CONFIG_SCHED_CLASS_EXT

/* SCX_EXIT_ERROR_STALL, which some versions keep within one C file. */
#define BATON_EXIT_BY_WATCHDOG 1026

/* Whether the kernel schedules this CPU's tasks without asking the BPF scheduler. */
#ifdef BATON_HAS_RQ_BYPASSING
static inline bool baton_is_bypassed(void)
{
	return this_rq()->scx.flags & SCX_RQ_BYPASSING;
}
#else
#include "../../../sched/ext/internal.h"

static inline bool baton_is_bypassed(void)
{
	struct scx_sched *scheduler = rcu_dereference_raw(scx_root);

	return !scheduler || scx_bypassing(scheduler, raw_smp_processor_id());
}
#endif

#endif

#endif
