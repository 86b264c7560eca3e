// SPDX-License-Identifier: MIT OR GPL-2.0
#include "idle_time.h"

#include <linux/sched/signal.h>

#include "../control/clock.h"
#include "../control/watcher.h"
#include "../deferred/armed_timers.h"
#include "../deferred/spare_cpus.h"
#include "../devices/block_io.h"
#include "bounds.h"
#include "sleeps.h"

#define STEP_NS NSEC_PER_SEC

/* A longer sleep stands for one without end, as sleep(1000000) does. */
#define LONGEST_PASSED_SLEEP_NS (120ull * NSEC_PER_SEC)

bool baton_has_idle_time(void)
{
	return baton_program.framework == BATON_SYZKALLER &&
	       READ_ONCE(baton_the_run.holder) == BATON_NO_CONTEXT && baton_has_sleeps(false);
}

u64 baton_next_timer_due_ns(void)
{
	const struct baton_run *run = &baton_the_run;
	u64 due_ns = U64_MAX;

	for (unsigned int id = 0; id < READ_ONCE(run->context_count); id++) {
		if (READ_ONCE(run->contexts[id]->state) == BATON_TIMED)
			due_ns = min(due_ns, READ_ONCE(run->contexts[id]->deferral.due_ns));
	}
	return due_ns;
}

/* The kernel runs such a timer only at its real time, so a jump must not pass it. */
static bool is_kernel_timer_due_by(u64 time_ns)
{
	for_each_armed_timer(entry)
	{
		if (entry->due_ns <= time_ns && !baton_is_followed_sleep(entry->timer))
			return true;
	}
	return false;
}

bool baton_skip_to(u64 time_ns)
{
	if (baton_is_anything_at_work() || is_kernel_timer_due_by(time_ns) ||
	    !baton_can_advance_clock_to(time_ns))
		return false;

	baton_advance_clock_to(time_ns);
	return true;
}

void baton_skip_idle_time(void)
{
	const u64 timer_ns = baton_next_timer_due_ns();
	const u64 sleep_ns = baton_next_sleep_due_ns(false);

	if (sleep_ns && baton_are_all_tasks_at_rest() && baton_skip_to(min(timer_ns, sleep_ns)) &&
	    sleep_ns < timer_ns)
		baton_end_next_sleep(false);
}

/* Between two steps, the kernel's own timers get to run, and its watchdogs to see that. */
static void step_clocks(void)
{
	const u64 time_ns = baton_now_ns() + STEP_NS;

	if (baton_can_advance_clock_to(time_ns))
		baton_advance_clock_to(time_ns);
	baton_run_due_timers();
}

void baton_pass_far_sleep(void)
{
	const s64 left_ns = baton_next_sleep_due_ns(true) - baton_now_ns();

	if (left_ns > 0 && left_ns <= LONGEST_PASSED_SLEEP_NS)
		step_clocks();
	else
		baton_end_next_sleep(true);
}

static bool is_at_work(struct task_struct *task)
{
	return task_is_running(task) && task != current && !baton_spare_thread_of(task);
}

static bool is_stuck_process(struct task_struct *task)
{
	return !(task->flags & PF_KTHREAD) && READ_ONCE(task->__state) == TASK_UNINTERRUPTIBLE;
}

void baton_hasten_tear_down(void)
{
	static bool was_waiting;
	const u32 phase = READ_ONCE(baton_mailbox->phase);
	const bool is_waiting = READ_ONCE(baton_mailbox->interrupts_sleeps) &&
				(phase == BATON_PHASE_END || phase == BATON_PHASE_CLEAN_UP) &&
				READ_ONCE(baton_the_run.holder) == BATON_NO_CONTEXT &&
				baton_is_any_task(is_stuck_process) &&
				!baton_is_any_task(is_at_work) && !baton_has_io_in_flight();

	/* A wait that ends by the next look, as for a grace period, needs no help. */
	if (is_waiting && was_waiting)
		step_clocks();
	was_waiting = is_waiting;
}
