// SPDX-License-Identifier: MIT OR GPL-2.0
#include "hrtimers.h"

#include <linux/hrtimer.h>

#include "../tasks/threads.h"
#include "ignored.h"
#include "levels.h"

void __real_hrtimer_start_range_ns(struct hrtimer *timer, ktime_t time, u64 range_ns,
				   enum hrtimer_mode mode);
int __real_hrtimer_try_to_cancel(struct hrtimer *timer);

static struct hrtimer_cpu_base running_bases[NR_CPUS];

static void unmark(struct baton_item *item)
{
	baton_mark_hrtimer(item->object, false);
}

static struct hrtimer_clock_base *running_base_like(const struct hrtimer_clock_base *real)
{
	struct hrtimer_cpu_base *cpu_base = &running_bases[smp_processor_id()];
	struct hrtimer_clock_base *base = &cpu_base->clock_base[real->index];

	if (!cpu_base->cpu) {
		cpu_base->cpu = smp_processor_id();
		raw_spin_lock_init(&cpu_base->lock);
#ifdef CONFIG_PREEMPT_RT
		spin_lock_init(&cpu_base->softirq_expiry_lock);
#endif
	}
	if (!base->cpu_base) {
		memcpy(base, real, sizeof(*base));
		base->cpu_base = cpu_base;
		seqcount_raw_spinlock_init(&base->seq, &cpu_base->lock);
		memset(&base->active, 0, sizeof(base->active));
	}
	return base;
}

static void claim(struct baton_item *item)
{
	struct hrtimer *timer = item->object;
	struct hrtimer_clock_base *base = running_base_like(timer->base);
	const ktime_t now = hrtimer_cb_get_time(timer);

	/* A callback counts its overruns from its expiry, which must not lie ahead. */
	if (hrtimer_get_expires(timer) > now)
		hrtimer_set_expires(timer, now);

	WRITE_ONCE(base->running, timer);
	WRITE_ONCE(timer->base, base);
	unmark(item);
}

static void release(struct baton_item *item)
{
	struct hrtimer *timer = item->object;
	const ktime_t soft = hrtimer_get_softexpires(timer);
	const enum hrtimer_mode mode = HRTIMER_MODE_ABS | (timer->is_soft ? HRTIMER_MODE_SOFT : 0) |
				       (timer->is_hard ? HRTIMER_MODE_HARD : 0) |
				       (item->bound_to ? HRTIMER_MODE_PINNED : 0);

	unmark(item);
	__real_hrtimer_start_range_ns(timer, soft, hrtimer_get_expires(timer) - soft, mode);
}

static void run(struct baton_thread *thread, struct baton_item *item);

static const struct baton_item_type hrtimer_type = {
	.kind = BATON_HRTIMER,
	.size = sizeof(long),
	.claim = claim,
	.run = run,
	.release = release,
};

/* Called with the items locked. */
static bool drop(struct baton_thread *thread, struct hrtimer *timer)
{
	struct baton_item *item = baton_find_item(timer, BATON_ITEM_PENDING);

	if (item) {
		unmark(item);
		baton_drop(thread, item);
	}
	return item;
}

static struct baton_item item_for(struct hrtimer *timer, u64 delay_ns, unsigned int bound_to)
{
	return (struct baton_item){
		.type = &hrtimer_type,
		.object = timer,
		.function = ACCESS_PRIVATE(timer, function),
		.delay_ns = delay_ns,
		.level = timer->is_soft ? BATON_LEVEL_OF_SOFTIRQS : BATON_HARDIRQ_LEVEL,
		.bound_to = bound_to,
	};
}

struct baton_item baton_item_of_hrtimer(struct hrtimer *timer, u64 delay_ns, unsigned int bound_to)
{
	baton_mark_hrtimer(timer, true);
	return item_for(timer, delay_ns, bound_to);
}

/* Called with the items locked. Returns false if the timer is for the kernel. */
static bool hold(struct baton_thread *thread, struct hrtimer *timer, ktime_t time, u64 range_ns,
		 enum hrtimer_mode mode)
{
	const ktime_t now = hrtimer_cb_get_time(timer);
	const ktime_t expires = mode & HRTIMER_MODE_REL ? ktime_add_safe(time, now) : time;
	struct baton_item *item = baton_find_item(timer, BATON_ITEM_PENDING);
	struct baton_item wanted =
		item_for(timer, expires > now ? expires - now : 0,
			 mode & HRTIMER_MODE_PINNED ? raw_smp_processor_id() + 1
						    : baton_cpu_of_object(timer));

	if (!item || item->bound_to != wanted.bound_to ||
	    !baton_postpone(thread, item, wanted.delay_ns)) {
		drop(thread, timer);

		/* A callback that the kernel is running ties the timer to its CPU. */
		if (!baton_find_item(timer, BATON_ITEM_RUNNING) &&
		    (thread || baton_is_setting_up()))
			wanted.is_busy = __real_hrtimer_try_to_cancel(timer) < 0;
		if (!baton_hold(thread, &wanted))
			return false;
	}

	hrtimer_set_expires_range_ns(timer, expires, range_ns);
	baton_mark_hrtimer(timer, true);
	return true;
}

static void start(struct hrtimer *timer, ktime_t time, u64 range_ns, enum hrtimer_mode mode,
		  unsigned long pc)
{
	struct baton_thread *thread = baton_begin_operation(BATON_QUEUE, timer, pc);
	unsigned long flags;
	bool held;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	held = hold(thread, timer, time, range_ns, mode);
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);

	if (!held)
		__real_hrtimer_start_range_ns(timer, time, range_ns, mode);
	baton_end_mute(thread);
}

static enum hrtimer_restart call_back(struct baton_thread *thread, struct hrtimer *timer)
{
	const bool in_hard_interrupt = !timer->is_soft;
	enum hrtimer_restart restart;

	if (in_hard_interrupt)
		baton_enter_hardirq(thread);
	else
		baton_enter_softirq();

	baton_unmute(thread);
	restart = ACCESS_PRIVATE(timer, function)(timer);
	baton_mute(thread);

	if (in_hard_interrupt)
		baton_leave_hardirq(thread);
	else
		baton_leave_softirq(thread);
	return restart;
}

/* The callback may free a timer that it does not restart. */
static void run(struct baton_thread *thread, struct baton_item *item)
{
	struct hrtimer *timer = item->object;
	struct hrtimer_clock_base *base = timer->base;

	if (call_back(thread, timer) != HRTIMER_NORESTART && !hrtimer_is_queued(timer)) {
		baton_unmute(thread);
		baton_start_hrtimer(timer,
				    item->bound_to ? HRTIMER_MODE_ABS_PINNED : HRTIMER_MODE_ABS, 0);
		baton_mute(thread);
	}
	WRITE_ONCE(base->running, NULL);
}

static bool is_for_the_kernel(struct hrtimer *timer)
{
	const void *function = ACCESS_PRIVATE(timer, function);

	/* time_outs.c decides which sleeps are ordered. */
	if (baton_is_end_of_sleep(function))
		return !baton_has_item_of(timer);
	return !baton_must_intercept(timer) || baton_ignores_function(function);
}

void baton_start_hrtimer(struct hrtimer *timer, enum hrtimer_mode mode, unsigned long pc)
{
	const ktime_t soft = hrtimer_get_softexpires(timer);

	start(timer, soft, hrtimer_get_expires(timer) - soft, mode, pc);
}

BATON_WRAP(void, hrtimer_start_range_ns, struct hrtimer *timer, ktime_t time, u64 range_ns,
	   enum hrtimer_mode mode)
{
	if (is_for_the_kernel(timer))
		__real_hrtimer_start_range_ns(timer, time, range_ns, mode);
	else
		start(timer, time, range_ns, mode, _RET_IP_);
}

/*
 * This is how timerfd, POSIX and alarm timers start. The kernel may decline to queue a timer that
 * has expired, but need not. Whether one has expired depends on the VM's speed, so none is
 * declined.
 */
BATON_WRAP_IF_PRESENT(bool, hrtimer_start_range_ns_user, struct hrtimer *timer, ktime_t time,
		      u64 range_ns, enum hrtimer_mode mode)
{
	if (is_for_the_kernel(timer))
		return __real_hrtimer_start_range_ns_user(timer, time, range_ns, mode);

	start(timer, time, range_ns, mode, _RET_IP_);
	return true;
}

static int cancel(int (*real)(struct hrtimer *timer), struct hrtimer *timer, bool waits,
		  unsigned long pc)
{
	struct baton_thread *thread;
	unsigned long flags;
	int result = -1;

	if (is_for_the_kernel(timer))
		return real(timer);

	thread = baton_begin_operation(BATON_CANCEL, timer, pc);
	while (waits && baton_await_items(thread, baton_is_running, timer))
		continue;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	if (!baton_find_item(timer, BATON_ITEM_RUNNING))
		result = drop(thread, timer);
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);

	if (result == 0 || waits)
		result = real(timer) ?: max(result, 0);
	baton_end_mute(thread);
	return result;
}

BATON_WRAP(int, hrtimer_try_to_cancel, struct hrtimer *timer)
{
	return cancel(__real_hrtimer_try_to_cancel, timer, false, _RET_IP_);
}

BATON_WRAP(int, hrtimer_cancel, struct hrtimer *timer)
{
	return cancel(__real_hrtimer_cancel, timer, true, _RET_IP_);
}

void baton_cancel_hrtimer(struct hrtimer *timer, unsigned long pc)
{
	cancel(__real_hrtimer_cancel, timer, true, pc);
}
