/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The entries of the lists in deferred/ignored.c that only some versions have. `./dev kernels`
 * checks that at least one of the supported versions has each.
 */
#ifndef BATON_COMPAT_NAMES_H
#define BATON_COMPAT_NAMES_H

#define BATON_OTHER_ALLOCATOR_FUNCTIONS                                                            \
	"slab_free_after_rcu_debug", "rcu_free_sheaf", "rcu_free_sheaf_nobarn",                    \
		"__tlb_remove_table_one_rcu", "delayed_vfree_work", "free_work", "flush_cpu_slab", \
		"flush_cpu_sheaves", "flush_rcu_sheaf", "execmem_cache_clean"

#define BATON_OTHER_SCHEDULER_FUNCTIONS "mm_cid_work_fn"

#define BATON_OTHER_LIFECYCLE_FUNCTIONS "vm_area_free_rcu_cb", "mt_free_rcu", "pte_free_now"

#define BATON_OTHER_TICK_FUNCTIONS "task_mm_cid_work"

#define BATON_OTHER_THREADS "ktimers/", "pool_workqueue"

#endif
