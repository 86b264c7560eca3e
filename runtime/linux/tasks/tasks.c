// SPDX-License-Identifier: MIT OR GPL-2.0
#include "tasks.h"

#include <asm/tlb.h>
#include <asm/unistd.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/task_work.h>

#include "../deferred/ignored.h"
#include "../deferred/kernel_threads.h"
#include "../executors/sched_ext.h"
#include "../internals/memory.h"
#include "bounds.h"
#include "set_up.h"
#include "sleeps.h"
#include "threads.h"

struct baton_task baton_tasks[BATON_MAX_TASKS];
unsigned int baton_task_limit;

/* How many tasks each context has started. */
static unsigned int spawns[BATON_MAX_KERNEL_CONTEXTS];

static DEFINE_RAW_SPINLOCK(slots_lock);
static pid_t root_process;
static bool has_root;

void baton_reset_tasks(void)
{
	memset(baton_tasks, 0, baton_task_limit * sizeof(baton_tasks[0]));
	memset(spawns, 0, sizeof(spawns));
	WRITE_ONCE(baton_task_limit, 0);
	has_root = false;
	baton_reset_bounds();
	baton_reset_sleeps();
}

bool baton_has_tasks(void)
{
	return READ_ONCE(baton_task_limit);
}

struct baton_thread *baton_task_of(const struct task_struct *task)
{
	for_each_task_slot(slot)
	{
		if (READ_ONCE(slot->thread.task) == task)
			return &slot->thread;
	}
	return NULL;
}

/* Called in an RCU read-side section. */
bool baton_root_is_gone(void)
{
	for_each_task_slot(slot)
	{
		const struct task_struct *task = READ_ONCE(slot->thread.task);

		if (task && task->tgid == root_process)
			return false;
	}
	return has_root;
}

static struct baton_task *take_slot(struct task_struct *task, struct baton_task *parent)
{
	struct baton_task *slot = baton_tasks;
	unsigned long flags;

	raw_spin_lock_irqsave(&slots_lock, flags);
	while (slot < baton_tasks + BATON_MAX_TASKS && slot->thread.task)
		slot++;

	if (slot < baton_tasks + BATON_MAX_TASKS) {
		*slot = (struct baton_task){.thread = {.muted = 1}, .parent = parent};
		smp_store_release(&slot->thread.task, task);
		WRITE_ONCE(baton_task_limit, max_t(u32, baton_task_limit, slot - baton_tasks + 1));
		if (parent)
			parent->children++;
	} else {
		slot = NULL;
	}
	raw_spin_unlock_irqrestore(&slots_lock, flags);
	return slot;
}

static void free_slot(struct baton_task *slot)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&slots_lock, flags);
	if (slot->parent)
		slot->parent->children--;
	for_each_task_slot(other)
	{
		if (other->parent == slot)
			other->parent = NULL;
	}
	WRITE_ONCE(slot->thread.stage, BATON_STAGE_IDLE);
	WRITE_ONCE(slot->thread.task, NULL);
	raw_spin_unlock_irqrestore(&slots_lock, flags);
}

void baton_follow_root(struct task_struct *task)
{
	struct baton_thread *thread = &take_slot(task, NULL)->thread;

	thread->context = baton_the_run.contexts[0];
	thread->context->owner = thread;
	WRITE_ONCE(thread->stage, BATON_STAGE_STARTING);
	root_process = task->tgid;
	has_root = true;
}

bool baton_starts_a_task(long number)
{
	return number == __NR_clone || number == __NR_clone3 || number == __NR_fork ||
	       number == __NR_vfork;
}

void baton_root_makes_syscall(struct baton_thread *thread, long number)
{
	const bool is_loaded = baton_program.starts_at_thread || !(current->flags & PF_FORKNOEXEC);

	if (!is_loaded || !(baton_starts_a_task(number) || baton_program.follows_from_start))
		return;

	baton_slot_of(thread)->has_started = true;
	baton_begin_thread(thread);
}

static bool follow_uncontrolled(struct baton_thread *parent, struct task_struct *task)
{
	struct baton_task *slot = take_slot(task, baton_slot_of(parent));

	if (slot)
		WRITE_ONCE(slot->thread.stage, BATON_STAGE_UNCONTROLLED);
	return slot;
}

static bool follow(struct baton_thread *parent, struct task_struct *task, unsigned long pc)
{
	struct baton_context *from = parent->context;
	const u64 key = baton_mix(from->names.frames[0].hash, ++spawns[from->id]);
	struct baton_context *context;
	struct baton_task *slot;

	baton_point(from, BATON_QUEUE, 0, pc, 0, 0);
	slot = take_slot(task, baton_slot_of(parent));
	context = slot ? baton_context_for(key, BATON_MAX_KERNEL_CONTEXTS) : NULL;
	if (!context) {
		if (slot)
			free_slot(slot);
		return false;
	}

	slot->thread.context = context;
	context->owner = &slot->thread;
	baton_defer(from, context, BATON_TASK, key, 0, 0);
	baton_sched_ext_add_task(task, context);
	WRITE_ONCE(slot->thread.stage, BATON_STAGE_CONTROLLED);
	return true;
}

static void note_spawn(struct baton_thread *parent, struct task_struct *task, bool is_traced,
		       unsigned long pc)
{
	bool is_followed = false;

	if (is_traced && baton_uses_sched_ext())
		is_followed = follow(parent, task, pc);
	else if (baton_slot_of(parent) && parent->stage == BATON_STAGE_UNCONTROLLED)
		is_followed = follow_uncontrolled(parent, task);

	baton_count(tasks);
	baton_note_spawn_for_bounds(baton_slot_of(parent), task);
	if (!is_followed)
		__atomic_fetch_add(&baton_mailbox->spawned, 1, __ATOMIC_RELAXED);
	else if (baton_program.is_one)
		baton_count_unfinished(1);
}

BATON_WRAP(void, wake_up_new_task, struct task_struct *task)
{
	struct baton_thread *parent = baton_thread_of(current);
	const bool is_traced = baton_traced();
	struct baton_thread *muted = baton_begin_mute();

	if (parent)
		note_spawn(parent, task, is_traced, _RET_IP_);
	else if (baton_is_launcher(current) && !has_root)
		baton_follow_root(task);
	else
		baton_note_spawn_in_set_up(task);

	__real_wake_up_new_task(task);
	baton_end_mute(muted);
}

void baton_task_runs(struct baton_thread *thread)
{
	struct baton_task *slot = baton_slot_of(thread);
	const u64 stack = (u64)task_stack_page(thread->task);

	if (!baton_holds(thread->context))
		return;

	baton_stop_spinning(thread->context);
	if (!slot || slot->has_started)
		return;

	/* The kernel keeps the stacks of dead tasks for new ones, and tells KASAN nothing. */
	slot->has_started = true;
	baton_start(thread->context, stack, THREAD_SIZE);
	baton_note(thread->context, BATON_ALLOCATE, 0, 0, stack, THREAD_SIZE);
	baton_unmute(thread);
}

/* Preemption is off. The task keeps its ticket, so that the next one waits until it is gone. */
static void finish(struct baton_thread *thread)
{
	if (thread->stage == BATON_STAGE_STARTING)
		baton_begin_thread(thread);

	if (thread->stage == BATON_STAGE_CONTROLLED) {
		baton_mute(thread);
		baton_point(thread->context, BATON_END, 0, 0, 0, 0);
		baton_finish(thread->context);
		this_cpu_write(baton_running, NULL);
	}

	if (baton_program.is_one && current->tgid == root_process && current->exit_code)
		baton_mailbox->findings.root_status = current->exit_code;
	free_slot(baton_slot_of(thread));
	if (baton_program.is_one)
		baton_count_unfinished(-1);
}

BATON_WRAP(void, do_task_dead, void)
{
	struct baton_thread *thread = baton_task_of(current);
	struct baton_thread *running = this_cpu_read(baton_running);

	if (thread)
		finish(thread);
	else if (running && (current->flags & PF_KTHREAD))
		baton_kernel_thread_exits(running);
	__real_do_task_dead();
}

static bool is_last_alive(void)
{
	for_each_task_slot(slot)
	{
		if (slot->thread.task && slot->thread.task != current)
			return false;
	}
	return baton_program.is_one;
}

/* Taking apart the page tables of a program's last process would be most of its trace. */
static struct baton_thread *begin_teardown(const struct mmu_gather *gather)
{
	return gather->fullmm && baton_traced() && is_last_alive() ? baton_begin_mute() : NULL;
}

#define WRAP_TEARDOWN(name)                                                                    \
	BATON_WRAP_ANY_VERSION(void, name, struct mmu_gather *gather, long second, long third, \
			       long fourth, long fifth, long sixth, long seventh)              \
	{                                                                                      \
		struct baton_thread *thread = begin_teardown(gather);                          \
                                                                                               \
		__real_##name(gather, second, third, fourth, fifth, sixth, seventh);           \
		baton_end_mute(thread);                                                        \
	}

WRAP_TEARDOWN(unmap_vmas)
WRAP_TEARDOWN(free_pgtables)
WRAP_TEARDOWN(tlb_finish_mmu)

/* The tick gives a task this work now and then, and the task would do it in its own name. */
BATON_WRAP(int, task_work_add, struct task_struct *task, struct callback_head *work,
	   enum task_work_notify_mode mode)
{
	if (baton_is_tick_work(work->func) && baton_thread_of(task))
		return -ESRCH;
	return __real_task_work_add(task, work, mode);
}
