// SPDX-License-Identifier: MIT OR GPL-2.0
#include "threads.h"

#include <linux/atomic.h>
#include <linux/delay.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/string.h>

#include "../control/watcher.h"
#include "../deferred/background.h"
#include "../deferred/items.h"
#include "../deferred/kernel_threads.h"
#include "../deferred/spare_cpus.h"
#include "../deferred/time_outs.h"
#include "../deferred/work_queues.h"
#include "../devices/bindings.h"
#include "../devices/interrupts.h"
#include "../executors/sched_ext.h"
#include "../executors/spin.h"
#include "../hooks/coverage.h"
#include "../hooks/vmalloc.h"
#include "set_up.h"
#include "tasks.h"

DEFINE_PER_CPU(struct baton_thread *, baton_running);
struct baton_thread baton_threads[BATON_MAX_THREADS];
unsigned int baton_thread_count;
struct baton_run baton_the_run;
struct baton_program baton_program;

static struct baton_context contexts[BATON_MAX_KERNEL_CONTEXTS];

/* A checked copy: the test can write to the mailbox. */
static struct baton_plan plan;

static u64 keys[BATON_MAX_KERNEL_CONTEXTS];
static unsigned int key_count;

static atomic_t unfinished;
static atomic_t not_at_start_line;
/* The contexts that have finished, and are still on their way out of the core. */
static atomic_t leaving;

/* The test's first thread, while it runs the test's code outside its context. */
static struct task_struct *watched_task;

static bool is_controlled(void)
{
	return plan.policy != BATON_POLICY_UNCONTROLLED;
}

/* This reads the mailbox, since a run's set-up comes before its plan is copied. */
bool baton_stops_on_cpus(void)
{
	return baton_mailbox && READ_ONCE(baton_mailbox->thread_count) && !baton_uses_sched_ext() &&
	       READ_ONCE(baton_mailbox->plan.policy) != BATON_POLICY_UNCONTROLLED;
}

bool baton_is_setting_up(void)
{
	return baton_is_watched(current) && !this_cpu_read(baton_interrupts) &&
	       READ_ONCE(baton_mailbox->phase) == BATON_PHASE_SETUP &&
	       READ_ONCE(baton_mailbox->plan.policy) != BATON_POLICY_UNCONTROLLED;
}

bool baton_is_racing(void)
{
	return !baton_threads_have_finished() && is_controlled();
}

struct baton_thread *baton_thread_of(const struct task_struct *task)
{
	for (unsigned int index = 0; index < baton_thread_count; index++) {
		struct baton_thread *thread = &baton_threads[index];

		if (thread->task == task && READ_ONCE(thread->stage) >= BATON_STAGE_STARTING)
			return thread;
	}
	return baton_task_of(task);
}

struct baton_thread *baton_next_thread(struct baton_thread *thread)
{
	struct baton_task *slot = thread ? baton_slot_of(thread) : NULL;

	if (!slot) {
		thread = thread ? thread + 1 : baton_threads;
		if (thread < baton_threads + baton_thread_count)
			return thread;
	}

	slot = slot ? slot + 1 : baton_tasks;
	return slot < baton_tasks + READ_ONCE(baton_task_limit) ? &slot->thread : NULL;
}

bool baton_is_watched(const struct task_struct *task)
{
	return task == READ_ONCE(watched_task);
}

struct task_struct *baton_watched_task(void)
{
	return READ_ONCE(watched_task);
}

void baton_watch_syscalls(struct task_struct *task)
{
	WRITE_ONCE(watched_task, task);
}

bool baton_is_launcher(const struct task_struct *task)
{
	return baton_program.is_one && baton_threads[0].task == task &&
	       !baton_threads_have_finished();
}

/* The reference keeps the task valid for those who wake it, even once it has exited. */
static void claim(struct baton_thread *thread)
{
	if (!thread->wake_up.func)
		baton_init_wake_up(thread);
	if (!thread->task)
		WRITE_ONCE(thread->task, get_task_struct(current));
}

void baton_count_unfinished(int change)
{
	if (!atomic_add_return(change, &unfinished))
		baton_wake_thread(&baton_threads[0]);
}

bool baton_threads_have_finished(void)
{
	return !atomic_read_acquire(&unfinished);
}

static bool has_ended(struct baton_thread *first)
{
	if (!baton_threads_have_finished())
		return false;
	return !is_controlled() || READ_ONCE(baton_mailbox->findings.left_running) ||
	       (baton_is_over(&baton_the_run) && !atomic_read_acquire(&leaving));
}

void baton_wake_if_ended(void)
{
	if (has_ended(NULL))
		baton_wake_thread(&baton_threads[0]);
}

/* Returns false if the run goes on after all. */
static bool close_run(void)
{
	if (!READ_ONCE(baton_mailbox->findings.left_running) && !baton_release_kernel_threads())
		return false;

	baton_set_coverage(BATON_COVER_NOTHING);
	baton_set_watching(false);
	baton_await_late_interrupt();
	baton_release_items_of_test();
	return true;
}

void baton_clean_up(void)
{
	baton_release_namespaces();
	baton_finish_leftovers();
	baton_restore_bindings();
}

void baton_forget_threads(void)
{
	/* Work outlives the process that queued it. */
	while (baton_the_run.executor && baton_threads_have_finished() &&
	       !(has_ended(NULL) && close_run()))
		usleep_range(1000, 2000);

	baton_watch_syscalls(NULL);
	baton_thread_count = 0;

	/* A thread may have come to its slot in a process that did not get to gather them. */
	for (struct baton_thread *thread = baton_threads;
	     thread < baton_threads + BATON_MAX_THREADS; thread++) {
		struct task_struct *task = thread->task;

		thread->stage = BATON_STAGE_IDLE;
		thread->sleep.timer = NULL;
		WRITE_ONCE(thread->task, NULL);
		if (task)
			put_task_struct(task);
	}
}

static void start_uncontrolled(struct baton_thread *thread)
{
	u64 go;

	atomic_dec(&not_at_start_line);
	while (atomic_read(&not_at_start_line) > 0 && !signal_pending(current))
		cpu_relax();

	/* No cpu_relax(): under emulation it takes longer than the delays that matter. */
	go = sched_clock() + plan.delay_ns[thread - baton_threads];
	while (sched_clock() < go)
		barrier();
}

void baton_take_control(struct baton_thread *thread, size_t stack_size)
{
	preempt_disable();
	thread->muted = 1;
	thread->run_queue_locks = 0;
	thread->waking_lock = NULL;
	thread->has_woken_kthread = false;
	thread->is_in_slab_allocator = false;
	WRITE_ONCE(thread->stage, BATON_STAGE_CONTROLLED);
	this_cpu_write(baton_running, thread);
	baton_sched_ext_add_task(current, thread->context);
	preempt_enable();

	baton_start(thread->context, (u64)task_stack_page(current), stack_size);
}

/* The next holder may run at once, and may give `thread` to another task. */
void baton_end_control(struct baton_thread *thread)
{
	struct baton_context *context = thread->context;

	baton_wait(context);

	preempt_disable();
	atomic_inc(&leaving);
	baton_sched_ext_remove_task(current);
	WRITE_ONCE(thread->stage, BATON_STAGE_IDLE);
	this_cpu_write(baton_running, NULL);
	baton_finish(context);
	if (atomic_dec_and_test(&leaving))
		baton_wake_if_ended();
	preempt_enable();
}

void baton_begin_thread(struct baton_thread *thread)
{
	if (is_controlled()) {
		baton_take_control(thread, THREAD_SIZE);
		baton_unmute(thread);
	} else {
		WRITE_ONCE(thread->stage, BATON_STAGE_UNCONTROLLED);
		if (!baton_program.is_one)
			start_uncontrolled(thread);
	}
	thread->start_ns = sched_clock();
}

static void finish(struct baton_thread *thread)
{
	if (READ_ONCE(thread->stage) <= BATON_STAGE_STARTING)
		return;

	baton_mute(thread);
	baton_mailbox->duration_ns[thread - baton_threads] = sched_clock() - thread->start_ns;
	if (!is_controlled()) {
		WRITE_ONCE(thread->stage, BATON_STAGE_IDLE);
		baton_count_unfinished(-1);
		return;
	}

	/* What the next holder does depends on the count, so it changes before the baton passes. */
	baton_point(thread->context, BATON_END, 0, 0, 0, 0);
	atomic_dec(&unfinished);
	baton_end_control(thread);
}

/* A thread that exits or is killed has finished, and must not take the baton with it. */
void baton_task_exits(void)
{
	struct baton_thread *thread = baton_thread_of(current);

	if (!thread || baton_slot_of(thread))
		return;
	if (thread->stage == BATON_STAGE_STARTING)
		baton_begin_thread(thread);
	finish(thread);
}

static bool all_have_arrived(struct baton_thread *first)
{
	for (unsigned int index = 1; index < baton_thread_count; index++) {
		if (!READ_ONCE(baton_threads[index].task))
			return false;
	}
	return true;
}

long baton_gather_threads(void)
{
	const unsigned int count = READ_ONCE(baton_mailbox->thread_count);

	if (count < 1 || count > BATON_MAX_THREADS)
		return -EINVAL;

	baton_thread_count = count;
	claim(&baton_threads[0]);
	return baton_wait_until(&baton_threads[0], all_have_arrived) ? 0 : -ERESTARTNOINTR;
}

static bool take_plan(void)
{
	const struct baton_plan *given = &baton_mailbox->plan;

	memcpy(&plan, given, offsetof(struct baton_plan, actions));
	if (plan.action_count > BATON_MAX_ACTIONS || plan.order_count > BATON_MAX_CONTEXTS ||
	    plan.first >= baton_thread_count)
		return false;

	key_count = min(READ_ONCE(baton_mailbox->key_count),
			BATON_MAX_KERNEL_CONTEXTS - baton_thread_count);
	memcpy(keys, baton_mailbox->keys, key_count * sizeof(keys[0]));
	memcpy(plan.actions, given->actions, plan.action_count * sizeof(plan.actions[0]));
	if (plan.policy >= BATON_POLICY_RANDOM_WALK)
		memcpy(plan.sites, given->sites, sizeof(plan.sites));
	return true;
}

struct baton_context *baton_context_for(u64 key, unsigned int limit)
{
	struct baton_run *run = &baton_the_run;

	for (unsigned int index = 0; index < key_count; index++) {
		struct baton_context *context = &contexts[baton_thread_count + index];

		if (keys[index] == key && context->state == BATON_ABSENT)
			return context;
	}

	if (run->context_count >= limit)
		return NULL;

	baton_add_absent_context(run, &contexts[run->context_count]);
	return &contexts[run->context_count - 1];
}

static u64 kinds_outside(enum baton_grain grain)
{
	const u64 locks = BIT_ULL(BATON_LOCK) | BIT_ULL(BATON_UNLOCK);

	if (grain == BATON_GRAIN_ALL || !baton_uses_sched_ext())
		return 0;

	/* Deferred work has to be able to wait for its turn. */
	return ~(BIT_ULL(BATON_CALL) | BIT_ULL(BATON_MARK) | BIT_ULL(BATON_BEGIN) |
		 (grain == BATON_GRAIN_LOCKS ? locks : 0));
}

long baton_start_threads(void)
{
	struct baton_run *run = &baton_the_run;

	if (!baton_thread_count || !all_have_arrived(NULL) || !take_plan())
		return -EINVAL;

	baton_collect_background(is_controlled());
	baton_reset_time_outs();
	baton_unmapped.size = 0;
	baton_reset_queue_states();
	baton_program = baton_mailbox->program;
	baton_reset_tasks();

	run->executor = baton_uses_sched_ext() ? &baton_sched_ext_executor : &baton_spin_executor;
	run->unstoppable_kinds = kinds_outside(READ_ONCE(baton_mailbox->grain));
	run->plan = &plan;
	run->trace = &baton_mailbox->trace;
	run->records = (void *)baton_mailbox + BATON_RECORDS_OFFSET;
	run->capacity = min_t(u64, baton_mailbox->record_limit, BATON_MAX_RECORDS);
	run->room = baton_spare_cpu_count();
	baton_begin_run(run);

	for (unsigned int index = 0; index < baton_thread_count; index++) {
		baton_threads[index].stopped_with_interrupts_off = false;
		baton_threads[index].syscalls.count = 0;
		baton_threads[index].context = &contexts[index];
		baton_add_context(run, &contexts[index]);
		contexts[index].owner = &baton_threads[index];
		contexts[index].nesting.cpu = task_cpu(baton_threads[index].task) + 1;
	}
	for (unsigned int index = 0; index < key_count; index++)
		baton_add_absent_context(run, &contexts[baton_thread_count + index]);

	if (is_controlled())
		baton_start_kept(&contexts[plan.first]);

	atomic_set(&unfinished, baton_thread_count);
	atomic_set(&not_at_start_line, baton_thread_count);
	baton_note_start_of_run();
	baton_set_coverage(READ_ONCE(baton_mailbox->coverage));
	baton_set_watching(is_controlled() || baton_program.is_one);

	for (unsigned int index = 1; index < baton_thread_count; index++) {
		smp_store_release(&baton_threads[index].stage, BATON_STAGE_STARTING);
		baton_wake_thread(&baton_threads[index]);
	}
	if (baton_program.is_one)
		baton_admit_root();
	else
		baton_begin_thread(&baton_threads[0]);
	return 0;
}

long baton_join_threads(void)
{
	finish(&baton_threads[0]);
	do {
		if (!baton_wait_until(&baton_threads[0], has_ended))
			return -ERESTARTNOINTR;
	} while (!close_run());
	return 0;
}

static bool is_starting(struct baton_thread *thread)
{
	return smp_load_acquire(&thread->stage) == BATON_STAGE_STARTING;
}

long baton_next_run(unsigned long index)
{
	struct baton_thread *thread;

	if (index < 1 || index >= BATON_MAX_THREADS)
		return -EINVAL;

	thread = &baton_threads[index];
	if (!thread->task) {
		claim(thread);
		baton_wake_thread(&baton_threads[0]);
	}

	finish(thread);
	if (!baton_wait_until(thread, is_starting))
		return -ERESTARTNOINTR;

	baton_begin_thread(thread);
	return 0;
}
