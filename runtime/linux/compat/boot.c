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

#ifdef CONFIG_ARCH_HAS_EXECMEM_ROX
#include <linux/execmem.h>

/*
 * These versions keep the code of modules in a cache, and give a block of that back once it is
 * empty. One page that stays in use lets a module that is unloaded come back to the same address.
 */
static int __init keep_cache_for_code(void)
{
	return execmem_alloc(EXECMEM_MODULE_TEXT, PAGE_SIZE) ? 0 : -ENOMEM;
}
late_initcall(keep_cache_for_code);
#endif
