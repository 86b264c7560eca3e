// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * A file's times are updated only if the coarse clock has moved on since the last update. Whether
 * that code runs, and so which points a run has, would depend on where a tick falls. In the VM the
 * coarse clock is therefore as fine as the other one, as if a tick fell between any two readings.
 */
#include <linux/ktime.h>

#include "../runtime.h"

static void read_clock(void (*coarse)(struct timespec64 *time), struct timespec64 *time)
{
	struct baton_thread *thread;

	if (!baton_mailbox) {
		coarse(time);
		return;
	}

	thread = baton_begin_mute();
	ktime_get_real_ts64(time);
	baton_end_mute(thread);
}

BATON_WRAP(void, ktime_get_coarse_real_ts64, struct timespec64 *time)
{
	read_clock(__real_ktime_get_coarse_real_ts64, time);
}

BATON_WRAP_IF_PRESENT(void, ktime_get_coarse_real_ts64_mg, struct timespec64 *time)
{
	read_clock(__real_ktime_get_coarse_real_ts64_mg, time);
}
