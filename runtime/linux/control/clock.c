// SPDX-License-Identifier: MIT OR GPL-2.0
#include "clock.h"

#include <linux/interrupt.h>
#include <linux/kallsyms.h>
#include <linux/nmi.h>
#include <linux/sched/clock.h>
#include <linux/timekeeper_internal.h>

#include "../executors/sched_ext.h"
#include "../internals/timekeeping.h"

/* The counter of any clock source holds this much. */
#define LONGEST_STEP_NS NSEC_PER_SEC

/* So short a time is waited out. */
#define SHORTEST_JUMP_NS (200 * NSEC_PER_USEC)

#define CATCH_UP_NS (4ull * NSEC_PER_SEC)

/* The sched_ext watchdog goes by jiffies, and ends the scheduler after 30 s without a sign. */
#define MOST_WITHOUT_CATCHING_UP_NS (12ull * NSEC_PER_SEC)
#define LONGEST_JUMP_NS (3ull * 3600 * NSEC_PER_SEC)

/* After a longer jump, a grace period that another CPU was just starting would seem stalled. */
#define LONGEST_JUMP_FOR_RCU_NS (5ull * NSEC_PER_SEC)

/* A boot argument, which only RCU's private header declares. */
extern int rcu_cpu_stall_suppress;

typeof(update_wall_time) __real_update_wall_time;

static u64 skipped_ns;
static u64 caught_up_ns;

/* Guards the timekeeper against the tick, and says which CPU is updating it, plus one. */
static DEFINE_RAW_SPINLOCK(update_lock);
static unsigned int updating_cpu;

/* The copy that an update works on and then publishes. It is static in timekeeping.c. */
static struct timekeeper *timekeeper;

/* With a periodic tick there is no such function, and jiffies do not follow the clock. */
static void (*update_jiffies)(ktime_t now);

static int __init find_update_jiffies(void)
{
	update_jiffies = (void *)kallsyms_lookup_name("tick_do_update_jiffies64");
	return 0;
}
late_initcall(find_update_jiffies);

BATON_WRAP_IF_PRESENT(void, update_vsyscall, struct timekeeper *updated)
{
	if (READ_ONCE(updating_cpu) == raw_smp_processor_id() + 1)
		timekeeper = updated;
	__real_update_vsyscall(updated);
}

/* Every clock counts from the last reading of the clock source, which a jump moves back. */
static void update(u64 jump_ns)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&update_lock, flags);
	WRITE_ONCE(updating_cpu, raw_smp_processor_id() + 1);
	if (jump_ns) {
		struct tk_read_base *base = &timekeeper->tkr_mono;

		base->cycle_last -= div_u64(jump_ns << base->shift, base->mult) + 1;
		timekeeper->tkr_raw.cycle_last = base->cycle_last;
	}

	__real_update_wall_time();
	WRITE_ONCE(updating_cpu, 0);
	raw_spin_unlock_irqrestore(&update_lock, flags);
}

BATON_WRAP(void, update_wall_time, void)
{
	update(0);
}

static void jump(u64 length_ns)
{
	unsigned long flags;

	/* A real stall still ends as a hang, when the run's time is up. */
	if (length_ns > LONGEST_JUMP_FOR_RCU_NS)
		smp_store_mb(rcu_cpu_stall_suppress, 1);

	local_irq_save(flags);
	rcu_cpu_stall_reset();
	reset_hung_task_detector();
	for (u64 left_ns = length_ns; left_ns > 0; left_ns -= min_t(u64, left_ns, LONGEST_STEP_NS))
		update(clamp_t(u64, left_ns, TICK_NSEC, LONGEST_STEP_NS));

	if (update_jiffies) {
		update_jiffies(ktime_get());
	} else {
		raw_spin_lock(&jiffies_lock);
		do_timer(DIV_ROUND_UP_ULL(length_ns, TICK_NSEC));
		raw_spin_unlock(&jiffies_lock);
	}

	rcu_cpu_stall_reset();
	WRITE_ONCE(skipped_ns, skipped_ns + length_ns);
	local_irq_restore(flags);
}

u64 baton_now_ns(void)
{
	return sched_clock() + READ_ONCE(skipped_ns);
}

static u64 longest_jump_ns(void)
{
	const u64 behind_ns = min(skipped_ns - caught_up_ns, MOST_WITHOUT_CATCHING_UP_NS);

	return baton_uses_sched_ext() ? MOST_WITHOUT_CATCHING_UP_NS - behind_ns : LONGEST_JUMP_NS;
}

bool baton_can_advance_clock_to(u64 time_ns)
{
	return timekeeper && time_ns <= baton_now_ns() + longest_jump_ns();
}

void baton_advance_clock_to(u64 time_ns)
{
	const s64 left_ns = time_ns - baton_now_ns();

	if (left_ns <= SHORTEST_JUMP_NS) {
		while (baton_now_ns() < time_ns)
			cpu_relax();
	} else if (baton_can_advance_clock_to(time_ns)) {
		jump(max_t(u64, left_ns, TICK_NSEC));
	} else {
		baton_count(pending_timers);
	}
}

static void run_due_timers(void *unused)
{
	if (IS_ENABLED(CONFIG_HIGH_RES_TIMERS))
		tick_program_event(ktime_get(), true);
	raise_softirq(TIMER_SOFTIRQ);
}

void baton_run_due_timers(void)
{
	caught_up_ns = skipped_ns;
	on_each_cpu(run_due_timers, NULL, true);
}

void baton_catch_up_with_clock(void)
{
	if (skipped_ns - caught_up_ns >= CATCH_UP_NS)
		baton_run_due_timers();
}
