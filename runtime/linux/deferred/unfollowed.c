// SPDX-License-Identifier: MIT OR GPL-2.0
#include "unfollowed.h"

#include <linux/rcupdate.h>
#include <linux/smp.h>
#include <linux/srcu.h>
#include <linux/stop_machine.h>

/* It needs srcu.h first. */
#include <linux/rcupdate_trace.h>

#include "ignored.h"

void baton_count_unfollowed(const void *function)
{
	if (baton_traced() && !baton_ignores_cross_call(function))
		baton_count_uncontrolled(function);
}

#define WRAP_UNFOLLOWED(type, name, function, arguments, ...) \
	BATON_WRAP_IF_PRESENT(type, name, __VA_ARGS__)        \
	{                                                     \
		baton_count_unfollowed(function);             \
		return __real_##name arguments;               \
	}

/* The readers of the Tasks flavours of RCU are not followed. */
#define WRAP_CALL(name)                                                                \
	WRAP_UNFOLLOWED(void, name, function, (head, function), struct rcu_head *head, \
			rcu_callback_t function)
#define WRAP_WAIT(name) WRAP_UNFOLLOWED(void, name, __real_##name, (), void)

#ifdef CONFIG_TASKS_RCU
WRAP_CALL(call_rcu_tasks)
WRAP_WAIT(synchronize_rcu_tasks)
#endif
WRAP_CALL(call_rcu_tasks_rude)
WRAP_WAIT(synchronize_rcu_tasks_rude)
WRAP_CALL(call_rcu_tasks_trace)
WRAP_WAIT(synchronize_rcu_tasks_trace)

/* These ask about the kernel's own grace periods, which end when they will. */
WRAP_UNFOLLOWED(bool, poll_state_synchronize_rcu, __real_poll_state_synchronize_rcu, (cookie),
		unsigned long cookie)
WRAP_UNFOLLOWED(void, cond_synchronize_rcu, __real_cond_synchronize_rcu, (cookie),
		unsigned long cookie)
WRAP_UNFOLLOWED(bool, poll_state_synchronize_srcu, __real_poll_state_synchronize_srcu,
		(domain, cookie), struct srcu_struct *domain, unsigned long cookie)

/* These run a function on another CPU. hooks/untraced.c has those that wait for it by spinning. */
WRAP_UNFOLLOWED(int, smp_call_function_single_async, call->func, (cpu, call), int cpu,
		call_single_data_t *call)
WRAP_UNFOLLOWED(int, stop_machine, function, (function, data, cpus), cpu_stop_fn_t function,
		void *data, const struct cpumask *cpus)
