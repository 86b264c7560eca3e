// SPDX-License-Identifier: MIT OR GPL-2.0
#include "ignored.h"

#include <linux/kallsyms.h>
#include <linux/kthread.h>
#include <linux/string.h>

#include "../compat/names.h"
#include "../internals/memory.h"
#include "../tasks/tasks.h"

/* Every kernel has the names that are quoted in this file: see compat/unknown-names.sh. */
static const char *const function_names[] = {
	/* It only ends a sleep, which is the sleeper's own affair. */
	"process_timeout",

	/* It belongs to delayed work, which is held as such or not at all. */
	"delayed_work_timer_fn",

	/*
	 * The allocators' and the scheduler's own. Whether a run has them depends on earlier runs.
	 */
	"rcu_free_slab",
	"tlb_remove_table_rcu",
	"pcpu_balance_workfn",
	"drain_vmap_area_work",
	"lru_add_drain_per_cpu",
	"fill_page_cache_func",
	"kfree_rcu_monitor",
	"mix_interrupt_randomness",
	"hrtick",
	"dl_task_timer",
	"sched_rt_period_timer",
	"inactive_task_timer",
	"bpf_mem_refill",
	BATON_OTHER_ALLOCATOR_FUNCTIONS,
	BATON_OTHER_SCHEDULER_FUNCTIONS,

	/* It only wakes the log's readers. */
	"wake_up_klogd_work_func",

	/* Baton's own, in executors/. */
	"baton_look_for_spin",
	"baton_wake_task",

	/* The block layer's watchdog. */
	"blk_rq_timed_out_timer",
};

/* Every start and end of a process has these, and they would use up the run's contexts. */
static const char *const lifecycle_names[] = {
	"delayed_put_task_struct",
	"__put_task_struct_rcu_cb",
	"thread_stack_free_rcu",
	"delayed_put_pid",
	"mt_free_walk",
	"radix_tree_node_rcu_free",
	BATON_OTHER_LIFECYCLE_FUNCTIONS,
};

/* The same for kfree_rcu(), by the name of the object's cache. */
#define LIFECYCLE_CACHE "maple_node"

/* These RCU callbacks give an object's memory back, and do nothing else. */
static const char *const free_names[] = {
	"__d_free", "__d_free_external", "i_callback", "free_fdtable_rcu", "delayed_free_vfsmnt",
};

/* These end a sleep too. */
static const char *const sleep_names[] = {"hrtimer_wakeup", "baton_end_sleep"};

static const char *const tick_names[] = {"task_numa_work", BATON_OTHER_TICK_FUNCTIONS};

/* Called on other CPUs, these change only that processor's state or what it has cached. */
static const char *const cross_call_names[] = {
	"flush_tlb_func",
	"do_flush_tlb_all",
	"do_kernel_range_flush",
	"__cpa_flush_tlb",
	"__cpa_flush_all",
	"do_sync_core",
	"ipi_mb",
	"ipi_sync_core",
	"ipi_sync_rq_state",
	"ipi_rseq",
	"do_nothing",
	"invalidate_bh_lru",
	"retrigger_next_event",
	"tlb_remove_table_smp_sync",
	"__hrtick_start",
	"per_cpu_remove_cache",
};

/*
 * The kernel starts these at boot. They serve everybody, and a stop in one would stop the machine.
 */
static const char *const thread_prefixes[] = {
	"kthreadd", "ksoftirqd/", "migration/", "irq_work/",	     "rcu",
	"baton",    "kswapd",	  "kcompactd",	BATON_OTHER_THREADS,
};

static unsigned long functions[ARRAY_SIZE(function_names)];
static unsigned long lifecycle_functions[ARRAY_SIZE(lifecycle_names)];
static unsigned long free_functions[ARRAY_SIZE(free_names)];
static unsigned long sleep_functions[ARRAY_SIZE(sleep_names)];
static unsigned long cross_call_functions[ARRAY_SIZE(cross_call_names)];
static unsigned long tick_functions[ARRAY_SIZE(tick_names)];

static void __init look_up(unsigned long *addresses, const char *const *names, size_t count)
{
	for (size_t index = 0; index < count; index++)
		addresses[index] = kallsyms_lookup_name(names[index]);
}

void __init baton_find_ignored(void)
{
	look_up(functions, function_names, ARRAY_SIZE(functions));
	look_up(lifecycle_functions, lifecycle_names, ARRAY_SIZE(lifecycle_functions));
	look_up(free_functions, free_names, ARRAY_SIZE(free_functions));
	look_up(sleep_functions, sleep_names, ARRAY_SIZE(sleep_functions));
	look_up(cross_call_functions, cross_call_names, ARRAY_SIZE(cross_call_functions));
	look_up(tick_functions, tick_names, ARRAY_SIZE(tick_functions));
}

static u64 end_of_boot_ns = U64_MAX;

static int __init note_end_of_boot(void)
{
	end_of_boot_ns = ktime_get_ns();
	return 0;
}
late_initcall_sync(note_end_of_boot);

static bool is_among(const void *function, const unsigned long *addresses, size_t count)
{
	for (size_t index = 0; index < count; index++) {
		if (addresses[index] == (unsigned long)function)
			return true;
	}
	return false;
}

bool baton_is_end_of_sleep(const void *function)
{
	return is_among(function, sleep_functions, ARRAY_SIZE(sleep_functions));
}

bool baton_is_tick_work(const void *function)
{
	return is_among(function, tick_functions, ARRAY_SIZE(tick_functions));
}

bool baton_ignores_cross_call(const void *function)
{
	return is_among(function, cross_call_functions, ARRAY_SIZE(cross_call_functions));
}

bool baton_only_frees(const void *function)
{
	return is_among(function, free_functions, ARRAY_SIZE(free_functions));
}

static bool is_of_lifecycle(const void *function)
{
	return is_among(function, lifecycle_functions, ARRAY_SIZE(lifecycle_functions));
}

bool baton_ignores_function(const void *function)
{
	return is_among(function, functions, ARRAY_SIZE(functions)) ||
	       baton_is_end_of_sleep(function) || (baton_has_tasks() && is_of_lifecycle(function));
}

bool baton_ignores_in_set_up(const void *function)
{
	return baton_ignores_function(function) || is_of_lifecycle(function);
}

bool baton_ignores_delayed_free(const void *object)
{
	const struct slab *slab =
		baton_has_tasks() && virt_addr_valid(object) ? virt_to_slab(object) : NULL;

	return slab && !strcmp(slab->slab_cache->name, LIFECYCLE_CACHE);
}

bool baton_is_thread_of_driver(const struct task_struct *task)
{
	return (task->flags & (PF_KTHREAD | PF_WQ_WORKER)) == PF_KTHREAD &&
	       task->start_time > end_of_boot_ns;
}

bool baton_ignores_kernel_thread(const struct task_struct *task)
{
	if (task->flags & PF_WQ_WORKER)
		return true;
	if (baton_is_thread_of_driver(task))
		return false;

	for (size_t index = 0; index < ARRAY_SIZE(thread_prefixes); index++) {
		if (str_has_prefix(task->comm, thread_prefixes[index]))
			return true;
	}
	return false;
}
