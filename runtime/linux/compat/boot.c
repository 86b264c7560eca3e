// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The spin executor's VM isolates every CPU but the last, which comes up late. Until then, a kernel
 * thread that is bound to the housekeeping CPUs has to fall back to the boot CPU. Some versions
 * fall back only to housekeeping CPUs, and end in a BUG() if none of those is up.
 */
#include <linux/sched/isolation.h>

#include "../runtime.h"

#if defined(BATON_HAS_ISOLATED_FALLBACK) && defined(CONFIG_CPU_ISOLATION)
BATON_WRAP(const struct cpumask *, housekeeping_cpumask, enum hk_type type)
{
	const struct cpumask *mask = __real_housekeeping_cpumask(type);

	if (type == HK_TYPE_DOMAIN && system_state == SYSTEM_SCHEDULING &&
	    !cpumask_intersects(mask, cpu_active_mask))
		return cpu_possible_mask;
	return mask;
}
#endif
