// SPDX-License-Identifier: MIT OR GPL-2.0
#include "errands.h"
#include "../io/descriptors.h"
#include "../process/ending.h"
#include "../sync/waits.h"
#include "../time/clock.h"
#include "../time/timers.h"
#include "deaths.h"

#include <linux/futex.h>

static bool is_on_errand;

bool baton_send_errand(struct thread *thread, enum errand errand)
{
	const struct timespec interval = to_timespec(WATCH_INTERVAL_NS);

	if (is_on_errand)
		return true;

	__atomic_store_n(&thread->errand, errand, __ATOMIC_SEQ_CST);
	baton_unpark(&thread->context);

	while (__atomic_load_n(&thread->errand, __ATOMIC_SEQ_CST)) {
		if (baton_syscall(SYS_futex, (long)&thread->errand, FUTEX_WAIT, errand,
				  (long)&interval) == -ETIMEDOUT &&
		    baton_is_dead(thread)) {
			thread->errand = NO_ERRAND;
			return false;
		}
	}
	return true;
}

void baton_run_errand(struct thread *self)
{
	const enum errand errand = __atomic_load_n(&self->errand, __ATOMIC_SEQ_CST);
	struct thread *holder = &baton_threads[baton_run->holder % BATON_MAX_CONTEXTS];

	if (!errand)
		return;

	is_on_errand = true;
	if (errand == ERRAND_POLL) {
		baton_poll_for_holder(holder, self);
	} else if (errand == ERRAND_FIRE_TIMERS) {
		baton_fire_own_timers(holder);
		baton_publish_timers();
	} else if (errand == ERRAND_DESCRIBE) {
		baton_describe_thread(self);
	}
	is_on_errand = false;

	__atomic_store_n(&self->errand, NO_ERRAND, __ATOMIC_SEQ_CST);
	baton_syscall(SYS_futex, (long)&self->errand, FUTEX_WAKE, 1, 0);
}
