// SPDX-License-Identifier: MIT OR GPL-2.0
#include "driver_threads.h"

#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/sched/wake_q.h>
#include <linux/wait.h>

#include "../tasks/threads.h"
#include "ignored.h"

int __real_wake_up_process(struct task_struct *task);

#define MAX_POLLERS 32

/* The threads that this run's items wake. They are only compared, so they need no reference. */
static struct poller {
	const struct task_struct *task;
	bool was_polling;
} pollers[MAX_POLLERS];
static unsigned int poller_count;

void baton_forget_pollers(void)
{
	poller_count = 0;
}

static const struct poller *find_poller(const struct task_struct *task)
{
	for (unsigned int index = 0; index < poller_count; index++) {
		if (pollers[index].task == task)
			return &pollers[index];
	}
	return NULL;
}

static void add_poller(struct task_struct *task, bool was_polling)
{
	if (find_poller(task))
		return;

	if (poller_count == MAX_POLLERS)
		baton_count_uncontrolled(kthread_func(task));
	else
		pollers[poller_count++] = (struct poller){task, was_polling};
}

/* A wake-up that comes late, and so has no cause any more, does a thread no harm. */
static void release(struct baton_item *item)
{
	__real_wake_up_process(item->object);
	put_task_struct(item->object);
}

static void run(struct baton_thread *thread, struct baton_item *item)
{
	add_poller(item->object, false);
	baton_unmute(thread);
	__real_wake_up_process(item->object);
	baton_mute(thread);
	put_task_struct(item->object);
}

static const struct baton_item_type wake_up_type = {
	.kind = BATON_TIMER,
	.run = run,
	.release = release,
};

bool baton_is_wake_up(const struct baton_item *item)
{
	return item->type == &wake_up_type;
}

struct baton_item baton_item_of_poller(const struct baton_armed_timer *entry)
{
	add_poller(entry->sleeper, true);
	return (struct baton_item){.type = &wake_up_type,
				   .object = get_task_struct(entry->sleeper),
				   .function = (void *)entry->function,
				   .delay_ns = entry->length_ns};
}

static bool keep_wake_up(struct task_struct *task)
{
	const struct baton_item wanted = {.type = &wake_up_type,
					  .object = task,
					  .function = kthread_func(task),
					  .delay_ns = BATON_NO_DELAY};
	unsigned long flags;
	bool is_kept;

	raw_spin_lock_irqsave(&baton_items_lock, flags);
	is_kept = baton_find_item(task, BATON_ITEM_PENDING);
	if (!is_kept && baton_hold(NULL, &wanted))
		is_kept = get_task_struct(task);
	raw_spin_unlock_irqrestore(&baton_items_lock, flags);
	return is_kept;
}

/*
 * Returns false if the task has to be woken now. A thread that is bound, such as a work queue's
 * rescuer, could not become a context.
 */
static bool is_wake_up_kept(struct task_struct *task, unsigned int states)
{
	return baton_is_setting_up() && baton_is_thread_of_driver(task) &&
	       !(task->flags & PF_NO_SETAFFINITY) &&
	       (READ_ONCE(task->__state) & states & TASK_NORMAL) && keep_wake_up(task);
}

/* That is also how a kthread_worker is woken for its work. */
BATON_WRAP(int, wake_up_process, struct task_struct *task)
{
	return is_wake_up_kept(task, TASK_NORMAL) ?: __real_wake_up_process(task);
}

/* Every wait queue's wake-up of a task ends here. */
BATON_WRAP(int, default_wake_function, wait_queue_entry_t *entry, unsigned int states, int flags,
	   void *key)
{
	return is_wake_up_kept(entry->private, states)
		       ?: __real_default_wake_function(entry, states, flags, key);
}

/* In some versions a completion calls this, and in others wake_up_process(). */
BATON_WRAP_IF_PRESENT(int, try_to_wake_up, struct task_struct *task, unsigned int states, int flags)
{
	return is_wake_up_kept(task, states) ?: __real_try_to_wake_up(task, states, flags);
}

/* How up() wakes a semaphore's waiter in some versions, and how an unlock does in all. */
BATON_WRAP(void, wake_q_add, struct wake_q_head *head, struct task_struct *task)
{
	if (!is_wake_up_kept(task, TASK_NORMAL))
		__real_wake_q_add(head, task);
}

bool baton_was_polling(const struct task_struct *task)
{
	const struct poller *poller = find_poller(task);

	return poller && poller->was_polling;
}

bool baton_is_between_polls(const struct task_struct *task)
{
	if (!find_poller(task))
		return false;

	for_each_armed_timer(entry)
	{
		if (entry->sleeper == task)
			return true;
	}
	return false;
}
