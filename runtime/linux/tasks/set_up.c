// SPDX-License-Identifier: MIT OR GPL-2.0
#include "set_up.h"

#include <asm/unistd.h>
#include <linux/fdtable.h>
#include <linux/miscdevice.h>
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>
#include <linux/swait.h>
#include <linux/task_work.h>

#include "arguments.h"
#include "tasks.h"
#include "threads.h"

/* A reproducer whose loop has gone round so often without coming to a thread never will. */
#define MAX_LAPS_WITHOUT_THREAD 16

#define SYSCALL_INSTRUCTION_SIZE 2

struct process {
	struct task_struct *task;
	struct process *parent;
	/* How many of its children are alive, or are the root of a run that is not over. */
	unsigned int children;
	/* It descends from another program, such as the shell of a call to system(). */
	bool is_helper;
	/* It, or a process that it descends from, has started the thread that answers for vhci. */
	bool has_set_up_vhci;
	struct callback_head hold;
};

static struct process processes[BATON_MAX_TASKS];
static unsigned int process_count;
static DEFINE_RAW_SPINLOCK(processes_lock);
static DECLARE_SWAIT_QUEUE_HEAD(changes);

/* Of the current launch. The settings are a copy, since a restored VM's mailbox starts empty. */
static struct {
	struct baton_program settings;
	const struct task_struct *launcher;
	/* The process that has come to a thread, and whether its run has begun. */
	struct process *root;
	bool is_admitted;
	bool has_had_run;
	bool is_killed;
	bool has_idle_copies;
	/* Since the last run. */
	bool has_forked;
	unsigned int laps;
	/* The root's, which the set-up has made and the run is not to tear down. */
	struct nsproxy *namespaces;
} launch;

#define for_each_process_in_set_up(process)                                                    \
	for (struct process *process = processes; process < processes + ARRAY_SIZE(processes); \
	     process++)                                                                        \
		if (READ_ONCE(process->task))

static bool is_reproducer(void)
{
	return launch.settings.framework == BATON_SYZKALLER;
}

static struct process *process_of(const struct task_struct *task)
{
	if (!READ_ONCE(process_count))
		return NULL;

	for_each_process_in_set_up(process)
	{
		if (process->task == task)
			return process;
	}
	return NULL;
}

bool baton_is_supervisor(const struct task_struct *task)
{
	return process_of(task);
}

/* A signal that kills ends the wait, and the hung task detector ignores it. */
static void wait_until(bool (*is_done)(void))
{
	DECLARE_SWAITQUEUE(entry);

	for (;;) {
		prepare_to_swait_exclusive(&changes, &entry, TASK_KILLABLE | TASK_NOLOAD);
		if (is_done() || fatal_signal_pending(current))
			break;
		schedule();
	}
	finish_swait(&changes, &entry);
}

static void kill_program(void)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&processes_lock, flags);
	launch.is_killed = true;
	raw_spin_unlock_irqrestore(&processes_lock, flags);

	rcu_read_lock();
	for_each_process_in_set_up(process)
	{
		struct task_struct *task = READ_ONCE(process->task);

		if (task)
			do_send_sig_info(SIGKILL, SEND_SIG_PRIV, task, PIDTYPE_TGID);
	}
	rcu_read_unlock();
}

/* The program has started a task that cannot be followed, which the host counts as a loss. */
static void give_up_program(void)
{
	baton_mailbox->spawned++;
	baton_mailbox->findings.cut = BATON_CUT_ALL;
	kill_program();
}

static bool is_helper(const struct process *process)
{
	return process->is_helper || (process->parent && !(process->task->flags & PF_FORKNOEXEC));
}

static bool add_process(struct task_struct *task, struct process *parent)
{
	struct process *process = processes;
	unsigned long flags;

	raw_spin_lock_irqsave(&processes_lock, flags);
	while (process < processes + ARRAY_SIZE(processes) &&
	       (process->task || process == launch.root))
		process++;

	if (process < processes + ARRAY_SIZE(processes) && !launch.is_killed) {
		*process = (struct process){.task = task,
					    .parent = parent,
					    .is_helper = parent && is_helper(parent),
					    .has_set_up_vhci = parent && parent->has_set_up_vhci};
		WRITE_ONCE(process_count, process_count + 1);
		if (parent)
			parent->children++;
	} else {
		process = NULL;
	}
	raw_spin_unlock_irqrestore(&processes_lock, flags);
	return process;
}

/* Called with the lock held. */
static void leave_parent(struct process *process)
{
	if (process->parent)
		process->parent->children--;
	process->parent = NULL;
	if (process == launch.root)
		launch.root = NULL;
}

/* The root keeps its place, and stays its parent's child until its run is over. */
static void remove_process(struct process *process, bool becomes_root)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&processes_lock, flags);
	if (!becomes_root)
		leave_parent(process);
	for (struct process *other = processes; other < processes + ARRAY_SIZE(processes); other++)
		other->parent = other->parent == process ? NULL : other->parent;

	WRITE_ONCE(process->task, NULL);
	WRITE_ONCE(process_count, process_count - 1);
	raw_spin_unlock_irqrestore(&processes_lock, flags);
}

long baton_launch_program(void)
{
	memset(&launch, 0, sizeof(launch));
	launch.settings = baton_mailbox->program;
	WRITE_ONCE(launch.launcher, current);
	return 0;
}

void baton_note_spawn_in_set_up(struct task_struct *child)
{
	struct process *parent = process_of(current);

	if (!parent && current != READ_ONCE(launch.launcher))
		return;

	/* Any other thread would have ended the set-up. */
	if (parent && !thread_group_leader(child)) {
		parent->has_set_up_vhci = true;
		return;
	}

	WRITE_ONCE(launch.launcher, NULL);
	launch.has_forked = true;
	if (add_process(child, parent))
		return;

	/* A set-up that went on without one of its processes would not be the program's own. */
	do_send_sig_info(SIGKILL, SEND_SIG_PRIV, child, PIDTYPE_TGID);
	if (!READ_ONCE(launch.is_killed))
		give_up_program();
}

/* A process has ended. If that was the root's parent, only the next copy could follow. */
static bool is_reproducer_over(void)
{
	return (launch.has_had_run && !launch.has_forked) || launch.laps > MAX_LAPS_WITHOUT_THREAD;
}

void baton_note_exit_in_set_up(void)
{
	struct process *process = process_of(current);
	bool ends_program;

	if (!process)
		return;

	launch.laps += !is_helper(process);
	ends_program = !process->parent || (is_reproducer() && is_reproducer_over());
	remove_process(process, false);
	if (ends_program)
		kill_program();
	swake_up_all(&changes);
}

static bool may_go_on(void)
{
	const struct process *process = process_of(current);
	const struct process *root = READ_ONCE(launch.root);

	if (root)
		return process == root && READ_ONCE(launch.is_admitted);
	return !is_reproducer() || !READ_ONCE(process->children);
}

static void wait_in_hold(struct callback_head *work)
{
	struct process *process = container_of(work, struct process, hold);

	swake_up_all(&changes);
	wait_until(may_go_on);
	if (process == READ_ONCE(launch.root) && READ_ONCE(launch.is_admitted)) {
		launch.namespaces = current->nsproxy;
		get_nsproxy(launch.namespaces);
		baton_follow_root(current);
		remove_process(process, true);
	}
}

/* A tracepoint cannot sleep. So the call is skipped, and made again after a wait on the way out. */
static void hold(struct process *process, struct pt_regs *registers, long number)
{
	registers->ip -= SYSCALL_INSTRUCTION_SIZE;
	registers->ax = number;
	registers->orig_ax = -1;

	init_task_work(&process->hold, wait_in_hold);
	task_work_add(current, &process->hold, TWA_RESUME);
}

static u64 clone_flags_of(const struct pt_regs *registers, long number)
{
	if (number == __NR_clone)
		return registers->di;
	if (number == __NR_clone3)
		return baton_word_at(registers->di);
	return number == __NR_vfork ? CLONE_VFORK : 0;
}

static int is_vhci(const void *unused, struct file *file, unsigned int descriptor)
{
	const struct inode *inode = file_inode(file);

	return S_ISCHR(inode->i_mode) && inode->i_rdev == MKDEV(MISC_MAJOR, VHCI_MINOR);
}

bool baton_has_vhci_open(void)
{
	return iterate_fd(current->files, 0, is_vhci, NULL);
}

/*
 * An LTP test may race with its own children, or wait for them, so its first fork ends its set-up
 * too. It runs other programs through vfork().
 */
static bool ends_set_up(const struct process *process, const struct pt_regs *registers, long number)
{
	const u64 flags = clone_flags_of(registers, number);

	if (flags & CLONE_THREAD)
		return !is_reproducer() || process->has_set_up_vhci || !baton_has_vhci_open();
	return launch.settings.framework == BATON_LTP && baton_starts_a_task(number) &&
	       !(flags & CLONE_VFORK) && process->parent && !is_helper(process);
}

/* A reproducer's first process does so once it has started all its copies. */
static bool sleeps_for_ever(const struct pt_regs *registers, long number)
{
	return (number == __NR_nanosleep || number == __NR_clock_nanosleep) &&
	       baton_word_at(number == __NR_nanosleep ? registers->di : registers->dx) >
		       launch.settings.far_ms / MSEC_PER_SEC;
}

/* Unlike the laps of a reproducer, a later process of another program is a different test. */
static void arrive(struct process *process)
{
	if (is_reproducer() || !launch.has_had_run) {
		cmpxchg(&launch.root, NULL, process);
		return;
	}

	give_up_program();
}

void baton_note_syscall_in_set_up(struct pt_regs *registers, long number)
{
	struct process *process = process_of(current);

	if (!process)
		return;

	baton_count(set_up_calls);
	if (ends_set_up(process, registers, number)) {
		arrive(process);
		hold(process, registers, number);
	} else if (!may_go_on()) {
		launch.has_idle_copies |= is_reproducer() && baton_starts_a_task(number);
		hold(process, registers, number);
	} else if (is_reproducer() && sleeps_for_ever(registers, number)) {
		kill_program();
	}
}

void baton_admit_root(void)
{
	if (!READ_ONCE(launch.root))
		return;

	launch.has_had_run = true;
	launch.has_forked = false;
	launch.laps = 0;
	WRITE_ONCE(launch.is_admitted, true);
	swake_up_all(&changes);
}

void baton_release_namespaces(void)
{
	if (launch.namespaces)
		put_nsproxy(launch.namespaces);
	launch.namespaces = NULL;
}

static bool has_settled(void)
{
	return !READ_ONCE(process_count) || (READ_ONCE(launch.root) && !launch.is_killed);
}

long baton_await_thread(void)
{
	if (launch.is_admitted) {
		baton_mailbox->findings.has_idle_copies = launch.has_idle_copies;

		/* A supervisor would take the end of a run that was cut short for a crash. */
		if (!is_reproducer() && baton_mailbox->findings.cut == BATON_CUT_ALL)
			kill_program();

		raw_spin_lock_irq(&processes_lock);
		launch.is_admitted = false;
		leave_parent(launch.root);
		raw_spin_unlock_irq(&processes_lock);
		swake_up_all(&changes);
	}

	wait_until(has_settled);
	return READ_ONCE(launch.root) != NULL;
}
