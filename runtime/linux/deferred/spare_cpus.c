// SPDX-License-Identifier: MIT OR GPL-2.0
#include "spare_cpus.h"

#include <linux/kthread.h>
#include <linux/sched/task_stack.h>

#include "../executors/spin.h"
#include "../tasks/threads.h"
#include "items.h"

struct baton_spare_cpu baton_spare_cpus[NR_CPUS];

unsigned int baton_spare_cpu_count(void)
{
	return max_t(int, nr_cpu_ids - baton_first_spare_cpu() - 1, 0);
}

struct baton_spare_cpu *baton_take_spare_cpu(void)
{
	struct baton_spare_cpu *spare = baton_spare_cpus + baton_first_spare_cpu();

	while (spare->taken)
		spare++;

	spare->taken = true;
	baton_the_run.room--;
	return spare;
}

void baton_return_spare_cpu(struct baton_spare_cpu *spare)
{
	spare->taken = false;
	baton_the_run.room++;
}

void baton_assign_runner(struct baton_context *context)
{
	struct baton_spare_cpu *spare = baton_take_spare_cpu();

	context->owner = &spare->runner;
	smp_store_release(&spare->next, context);
	baton_wake_thread(&spare->runner);
}

struct baton_thread *baton_spare_thread_of(const struct task_struct *task)
{
	for_each_spare_cpu(spare)
	{
		if (spare->runner.task == task)
			return &spare->runner;
		if (READ_ONCE(spare->kthread.task) == task)
			return &spare->kthread;
	}
	return NULL;
}

bool baton_is_stopped_with_interrupts_off(const struct baton_thread *except)
{
	const struct baton_run *run = &baton_the_run;

	for (unsigned int id = 0; id < run->context_count; id++) {
		const struct baton_thread *thread = run->contexts[id]->owner;

		if (thread && thread != except && READ_ONCE(thread->stopped_with_interrupts_off))
			return true;
	}
	return false;
}

static bool has_context(struct baton_thread *runner)
{
	return smp_load_acquire(&container_of(runner, struct baton_spare_cpu, runner)->next);
}

static int run_contexts(void *argument)
{
	struct baton_spare_cpu *spare = argument;
	struct baton_thread *thread = &spare->runner;

	for (;;) {
		if (!baton_wait_until(thread, has_context))
			continue;

		thread->context = xchg(&spare->next, NULL);
		baton_take_control(thread);

		/*
		 * The runner's stack and task count as new, so that its contexts do not seem to
		 * race on them.
		 */
		baton_note(thread->context, BATON_ALLOCATE, 0, 0, (u64)task_stack_page(current),
			   THREAD_SIZE);
		baton_note(thread->context, BATON_ALLOCATE, 0, 0, (u64)current, sizeof(*current));

		baton_run_item(thread);
		baton_point(thread->context, BATON_END, 0, 0, 0, 0);
		baton_return_spare_cpu(spare);
		baton_end_control(thread);
	}
	return 0;
}

/* Which of these CPUs are spare depends on the test. */
int __init baton_start_runners(void)
{
	for (unsigned int cpu = 1; cpu + 1 < nr_cpu_ids; cpu++) {
		struct baton_spare_cpu *spare = &baton_spare_cpus[cpu];
		struct task_struct *task = kthread_create(run_contexts, spare, "baton/%u", cpu);

		if (IS_ERR(task))
			return PTR_ERR(task);

		spare->runner.task = task;
		baton_init_wake_up(&spare->runner);
		kthread_bind(task, cpu);
		wake_up_process(task);
	}
	return 0;
}
