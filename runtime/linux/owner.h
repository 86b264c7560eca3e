/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Included ahead of the files that implement rt_mutex and rwsem. A waiter there spins while the
 * owner is on a CPU, as a stopped thread always is. An rwsem's does so once it has waited for a
 * tick. To a thread under control no owner seems to be on a CPU, so it sleeps.
 */
#include <linux/sched.h>

bool baton_may_spin_on_owner(void);

#define owner_on_cpu(owner) (baton_may_spin_on_owner() && owner_on_cpu(owner))
