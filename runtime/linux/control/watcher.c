// SPDX-License-Identifier: MIT OR GPL-2.0
#include "watcher.h"

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>

#include "../deferred/armed_timers.h"
#include "../deferred/background.h"
#include "../deferred/items.h"
#include "../deferred/spare_cpus.h"
#include "../devices/block_io.h"
#include "../executors/sched_ext.h"
#include "../executors/spin.h"
#include "../tasks/bounds.h"
#include "../tasks/idle_time.h"
#include "../tasks/interruptions.h"
#include "../tasks/set_up.h"
#include "../tasks/tasks.h"
#include "../tasks/threads.h"
#include "device.h"

#define ROUND_MS 50
#define BOUNDING_MS 5

/* With nothing in sight that could wake a sleeper, this only has to outlast a device's answer. */
#define ROUNDS_FOR_A_STALL 10

/* Once the threads have finished, the other contexts get this much sleep, and so many points. */
#define ROUNDS_AFTER_THREADS 6
#define POINTS_AFTER_THREADS 200000

#define ROUNDS_IN(nanoseconds) ((nanoseconds) / NSEC_PER_MSEC / ROUND_MS)

static struct baton_thread watcher;
static bool watching;

/* Of the current run. */
static struct {
	u64 pulse;
	unsigned int still_rounds;
	unsigned int rounds_without_room;
	unsigned int rounds_after_threads;
	u64 pulse_after_threads;
	u64 hand_overs;
	unsigned int rounds_in_turn;
} seen;

void baton_set_watching(bool now)
{
	if (now)
		memset(&seen, 0, sizeof(seen));
	smp_store_release(&watching, now);
}

void baton_alert_watcher(void)
{
	irq_work_queue_on(&watcher.wake_up, nr_cpu_ids - 1);
}

static unsigned int count_in_state(const struct baton_run *run, enum baton_state state)
{
	unsigned int count = 0;

	for (unsigned int id = 0; id < READ_ONCE(run->context_count); id++)
		count += READ_ONCE(run->contexts[id]->state) == state;
	return count;
}

void baton_on_idle(struct baton_run *run)
{
	const bool has_timers = count_in_state(run, BATON_TIMED);

	if (has_timers || baton_has_idle_time())
		baton_alert_watcher();
	if (!has_timers)
		baton_wake_if_ended();
}

void baton_lose_control(enum baton_stall cause)
{
	if (!READ_ONCE(baton_the_run.reporting) &&
	    !cmpxchg(&baton_mailbox->findings.stall, 0, cause))
		baton_ring_doorbell();
}

/* Tells the host who waits for whom. `last` has closed a cycle, perhaps with itself, or is NULL. */
static void report_stall(const struct baton_run *run, enum baton_stall stall,
			 const struct baton_context *last)
{
	for (unsigned int id = 0; id < run->context_count; id++) {
		const struct baton_context *other =
			baton_blocker(run->contexts[id]) ?: baton_lock_holder(run->contexts[id]);

		baton_mailbox->findings.waits_for[id] = other ? other->id + 1 : 0;
	}

	if (last && !baton_lock_holder(last))
		baton_mailbox->findings.waits_for[last->id] = last->id + 1;

	smp_store_release(&baton_mailbox->findings.stall, stall);
	baton_ring_doorbell();
}

void baton_on_deadlock(struct baton_context *holder)
{
	WRITE_ONCE(holder->run->reporting, true);
	report_stall(holder->run, BATON_STALL_CYCLE, holder);
	for (;;)
		cpu_relax();
}

static bool is_controlled(const struct baton_run *run)
{
	return run->plan && run->plan->policy != BATON_POLICY_UNCONTROLLED;
}

static bool may_wake_a_context(struct task_struct *task)
{
	if (task == current || is_global_init(task) || task->exit_state ||
	    baton_spare_thread_of(task) || baton_task_of(task) || baton_is_supervisor(task))
		return false;
	if (task->flags & PF_KTHREAD)
		return task_is_running(task);

	for_each_thread_slot(thread)
	{
		if (thread->task == task)
			return false;
	}
	return true;
}

bool baton_is_any_task(bool (*test)(struct task_struct *task))
{
	struct task_struct *process;
	struct task_struct *task;
	bool found = false;

	rcu_read_lock();
	for_each_process_thread(process, task) found |= test(task);
	rcu_read_unlock();
	return found;
}

static bool is_kernel_busy(void)
{
	return baton_has_io_in_flight() || baton_is_any_task(may_wake_a_context);
}

/* Whether something that is no context of the run may yet wake one. */
static bool expects_wake_up(bool with_far_timers)
{
	return baton_has_armed_timers(with_far_timers) ||
	       (with_far_timers && READ_ONCE(baton_kept_items)) || is_kernel_busy();
}

static bool can_a_context_run_now(const struct baton_run *run)
{
	return READ_ONCE(run->holder) != BATON_NO_CONTEXT || count_in_state(run, BATON_READY) ||
	       count_in_state(run, BATON_WAITING);
}

static bool can_a_context_run(const struct baton_run *run)
{
	return can_a_context_run_now(run) || count_in_state(run, BATON_TIMED);
}

bool baton_is_anything_at_work(void)
{
	return can_a_context_run_now(&baton_the_run) || is_kernel_busy();
}

bool baton_has_work_left(bool with_far_timers)
{
	return (is_controlled(&baton_the_run) && can_a_context_run(&baton_the_run)) ||
	       expects_wake_up(with_far_timers);
}

static bool is_running_process(struct task_struct *task)
{
	return !(task->flags & PF_KTHREAD) && !is_global_init(task) && task_is_running(task);
}

static bool is_stopped(struct task_struct *task)
{
	return task_is_stopped_or_traced(task);
}

/* The host asks this only of a test case whose run does not end, in whichever phase. */
static void report_stop(void)
{
	if (READ_ONCE(baton_mailbox->request) != READ_ONCE(baton_mailbox->reply) &&
	    !READ_ONCE(baton_mailbox->program.is_one))
		baton_mailbox->findings.is_stopped = baton_is_any_task(is_stopped);
}

/* The host does not take the time in which the test only waits for a long timer for a hang. */
static void report_timer_wait(const struct baton_run *run, bool is_run_controlled)
{
	struct baton_timer_wait wait = baton_next_armed_timer();

	if (wait.left_ms &&
	    (is_run_controlled ? can_a_context_run(run) : baton_is_any_task(is_running_process)))
		wait = (struct baton_timer_wait){0};

	WRITE_ONCE(baton_mailbox->timer_wait.polling_ms, baton_time_spent_polling_ms());
	WRITE_ONCE(baton_mailbox->timer_wait.length_ms, wait.length_ms);
	WRITE_ONCE(baton_mailbox->timer_wait.left_ms, wait.left_ms);
}

/* Bounds the contexts that outlast the threads. They may be waiting for test_end to run. */
static void watch_stragglers(const struct baton_run *run, bool is_free)
{
	if (!seen.pulse_after_threads)
		seen.pulse_after_threads = run->pulse + 1;
	seen.rounds_after_threads += is_free && !count_in_state(run, BATON_TIMED);

	if (!baton_is_over(run) && (seen.rounds_after_threads > ROUNDS_AFTER_THREADS ||
				    run->pulse > seen.pulse_after_threads + POINTS_AFTER_THREADS))
		WRITE_ONCE(baton_mailbox->findings.left_running,
			   run->context_count - count_in_state(run, BATON_FINISHED) -
				   count_in_state(run, BATON_ABSENT));
	baton_wake_thread(&baton_threads[0]);
}

/* Applies the core's time-outs under sched_ext. Under spin, the waiting contexts do that. */
static void watch_turn(struct baton_run *run)
{
	const unsigned int holder = READ_ONCE(run->holder);
	const u64 hand_overs = READ_ONCE(run->hand_overs);
	const bool is_stuck = holder < run->context_count
				      ? READ_ONCE(run->contexts[holder]->give_way) &&
						count_in_state(run, BATON_READY) > 1
				      : count_in_state(run, BATON_WAITING);

	seen.rounds_in_turn =
		is_stuck && hand_overs == seen.hand_overs ? seen.rounds_in_turn + 1 : 0;
	seen.hand_overs = hand_overs;

	if (holder < run->context_count) {
		if (seen.rounds_in_turn >= ROUNDS_IN(BATON_TIME_OUT_NS))
			baton_lose_control(BATON_LOST_UNYIELDING);
		return;
	}

	for (unsigned int id = 0; id < run->context_count; id++) {
		if (seen.rounds_in_turn >= ROUNDS_IN(baton_constraint_time_out_ns(run)) &&
		    READ_ONCE(run->contexts[id]->state) == BATON_WAITING)
			run->executor->unpark(run->contexts[id]);
	}
}

/* Whether work is kept from running only because sleepers have all the spare CPUs. */
static bool lacks_spare_cpu(const struct baton_run *run)
{
	if (baton_has_armed_timers(false) || count_in_state(run, BATON_WAITING))
		return false;

	for (unsigned int id = 0; id < READ_ONCE(run->context_count); id++) {
		const struct baton_context *context = run->contexts[id];
		const enum baton_state state = READ_ONCE(context->state);

		if (context->deferral.pending && !baton_has_room(context) &&
		    !baton_lock_holder(context) &&
		    (state == BATON_LOCKED_OUT || state == BATON_TIMED))
			return true;
	}
	return false;
}

static void check_run(struct baton_run *run)
{
	const bool is_free =
		READ_ONCE(run->holder) == BATON_NO_CONTEXT && !baton_has_io_in_flight();
	const u64 pulse = READ_ONCE(run->pulse);

	WRITE_ONCE(run->expects_wake_up,
		   count_in_state(run, BATON_WAITING) && expects_wake_up(false));
	if (baton_uses_sched_ext())
		watch_turn(run);
	if (baton_threads_have_finished()) {
		watch_stragglers(run, is_free);
		return;
	}

	if (!is_free || pulse != seen.pulse || !lacks_spare_cpu(run))
		seen.rounds_without_room = 0;
	else if (++seen.rounds_without_room == ROUNDS_FOR_A_STALL)
		baton_lose_control(BATON_LOST_NO_ROOM);

	if (!is_free || pulse != seen.pulse || seen.rounds_without_room ||
	    baton_has_work_left(true))
		seen.still_rounds = 0;
	else if (++seen.still_rounds == ROUNDS_FOR_A_STALL && !baton_cut_idle_reproducer())
		report_stall(run, BATON_STALL_ASLEEP, NULL);
	seen.pulse = pulse;
}

static int watch(void *unused)
{
	struct baton_run *run = &baton_the_run;
	u64 next_round_ns = 0;

	for (;;) {
		ktime_t pause = ms_to_ktime(ROUND_MS);
		const bool is_on = smp_load_acquire(&watching);

		if (sched_clock() >= next_round_ns) {
			next_round_ns = sched_clock() + (ROUND_MS - 1) * NSEC_PER_MSEC;
			report_stop();
			baton_hasten_tear_down();
			if (is_on && is_controlled(run))
				check_run(run);
		}

		report_timer_wait(run, is_on && is_controlled(run));
		if (is_on && baton_may_need_bounding()) {
			baton_bound_run();
			pause = ms_to_ktime(BOUNDING_MS);
		}

		if (baton_release_awaited_items())
			pause = ms_to_ktime(1);
		if (baton_interrupt_sleep())
			pause = ms_to_ktime(1);
		if (is_on && is_controlled(run) && baton_has_idle_time()) {
			baton_skip_idle_time();
			pause = ms_to_ktime(1);
		}

		set_current_state(TASK_IDLE);
		if (READ_ONCE(run->holder) == BATON_NO_CONTEXT &&
		    count_in_state(run, BATON_TIMED)) {
			baton_offer(run);
			pause = ms_to_ktime(1);
		}
		schedule_hrtimeout(&pause, HRTIMER_MODE_REL);
	}
	return 0;
}

int __init baton_start_watcher(void)
{
	struct task_struct *task = kthread_create(watch, NULL, "baton/watcher");

	if (IS_ERR(task))
		return PTR_ERR(task);

	watcher.task = task;
	baton_init_wake_up(&watcher);
	kthread_bind(task, nr_cpu_ids - 1);
	wake_up_process(task);
	return 0;
}
