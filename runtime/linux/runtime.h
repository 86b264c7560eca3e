/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The runtime inside Linux. Its rules:
 *  - It is not instrumented. It mutes the thread before it calls kernel code that is.
 *  - It changes no kernel C file. It hooks in through the compiler (see instrument.mk), through
 *    tracepoints, and by defining __wrap_NAME, which the linker puts in the place of NAME.
 *  - A thread is stopped before KASAN checks its access, or a free in between would go unseen.
 *  - Only the scheduler's tracepoints move a context between blocked and ready.
 *  - Nothing is recorded, and nobody is stopped, in an interrupt or under a run-queue lock.
 *  - Threads have the first CPUs, and what is not controlled has the last, if it can be moved.
 *    Each of the spare ones between them runs one deferred context at a time.
 *  - A VM has one executor for good: sched_ext.c if its BPF scheduler is loaded, else cpu_wait.c.
 */
#ifndef BATON_RUNTIME_H
#define BATON_RUNTIME_H

#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "../core/deferred.h"
#include "mailbox.h"

/* Declares a wrapper, and the function that it wraps as __real_NAME. A body follows. */
#define BATON_WRAP(type, name, ...)      \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)

/* The same for a function that only some versions or configurations have. */
#define BATON_WRAP_IF_PRESENT(type, name, ...)  \
	type __real_##name(__VA_ARGS__) __weak; \
	BATON_WRAP(type, name, __VA_ARGS__)

/* An access that the code has just announced, and that the compiler may report once more. */
struct baton_announcement {
	unsigned long address;
	unsigned long pc;
	bool write;
};

enum baton_stage {
	BATON_STAGE_IDLE,
	/* A run has begun, and the thread has not noticed yet. */
	BATON_STAGE_CALLED,
	/* A kernel thread that the test has woken, and that has yet to move to a spare CPU. */
	BATON_STAGE_WOKEN,
	/* In its test function, without the baton or with it. */
	BATON_STAGE_FREE,
	BATON_STAGE_CONTROLLED,
};

/* The time-out of a thread's sleep. */
struct baton_sleep {
	/* NULL while there is none. */
	struct hrtimer *timer;
	u64 deadline;
	u64 number;
	u64 yields_seen;
	bool is_far;
};

struct baton_repetition {
	u64 value;
	unsigned int count;
};

/* A task that runs a context: one of the test's, or one on a spare CPU. */
struct baton_thread {
	/* While this is not 0, the thread's hooks do nothing. */
	unsigned int muted;
	unsigned int run_queue_locks;
	/* HARDIRQ_OFFSET while it acts as a hard interrupt, and else 0. */
	unsigned int irq_level;
	/* While it completes a wake-up it is muted, until it releases this lock of the sleeper's.
	 */
	const void *waking_lock;
	enum baton_stage stage;
	bool stopped_with_interrupts_off;
	bool has_issued_io;
	/* It has woken a kernel thread, and has yet to wait for that to reach its CPU. */
	bool has_adopted;
	/* The CPU that it has halted, plus one. */
	unsigned int halted_cpu;
	unsigned int parks;

	struct task_struct *task;
	struct irq_work wake_up;
	u64 start_ns;

	struct baton_announcement announcement;

	/* What ticks in user mode have found, and its last system call: see polling.c. */
	struct baton_repetition user_ticks;
	struct baton_repetition registers;
	struct baton_repetition syscalls;

	/* When its system call began, and that call's function if a BATON_CALL is due there. */
	u64 syscall_ns;
	const void *calling;
	struct baton_sleep sleep;
	/* When that call first and last slept on a timer so that a signal could wake it. Or 0. */
	u64 first_pause_ms;
	u64 last_pause_ms;

	struct baton_context *context;
};

extern struct baton_mailbox *baton_mailbox;
extern struct baton_thread baton_threads[BATON_MAX_THREADS];
extern unsigned int baton_thread_count;
extern struct baton_run baton_the_run;
extern struct baton_program baton_program;

#define baton_count(finding) \
	__atomic_fetch_add(&baton_mailbox->findings.finding, 1, __ATOMIC_RELAXED)

static inline void baton_count_uncontrolled(const void *function)
{
	baton_count(uncontrolled_work);
	WRITE_ONCE(baton_mailbox->findings.uncontrolled_function, (u64)function);
}

#define for_each_thread_slot(thread)                      \
	for (struct baton_thread *thread = baton_threads; \
	     thread < baton_threads + READ_ONCE(baton_thread_count); thread++)

/* The thread under control that is on this CPU, if any. */
DECLARE_PER_CPU(struct baton_thread *, baton_running);
/* How deep the CPU is in interrupts, with the softirqs at their ends. */
DECLARE_PER_CPU(int, baton_interrupts);

static __always_inline void baton_mute(struct baton_thread *thread)
{
	thread->muted++;
	barrier();
}

static __always_inline void baton_unmute(struct baton_thread *thread)
{
	barrier();
	thread->muted--;
}

/* Mutes the thread under control on this CPU, if there is one, until baton_end_quiet(). */
static __always_inline struct baton_thread *baton_begin_quiet(void)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread)
		baton_mute(thread);
	return thread;
}

static __always_inline void baton_end_quiet(struct baton_thread *thread)
{
	if (thread)
		baton_unmute(thread);
}

DECLARE_PER_CPU(unsigned int, lockdep_recursion);

/* Whether lockdep is at work on this CPU. It holds a lock that every other CPU needs. */
static __always_inline bool baton_in_lockdep(void)
{
	return IS_ENABLED(CONFIG_LOCKDEP) && this_cpu_read(lockdep_recursion);
}

/* The thread whose event this is, or NULL if the event is to be ignored. */
static __always_inline struct baton_thread *baton_traced(void)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (likely(!thread) || thread->muted || thread->run_queue_locks || baton_in_lockdep())
		return NULL;
	return (preempt_count() & (NMI_MASK | HARDIRQ_MASK)) == thread->irq_level ? thread : NULL;
}

/* Calls a function of the core for the thread's context, with the thread muted. */
#define baton_call_core(thread, function, ...)              \
	do {                                                \
		baton_mute(thread);                         \
		function((thread)->context, ##__VA_ARGS__); \
		baton_unmute(thread);                       \
	} while (0)

/* quiet.c */
int baton_watch_softirqs(void);

/* cpu_wait.c */
extern const struct baton_executor baton_cpu_executor;

/* Waits on the CPU, and in the end asleep, until `done`. Returns false on a signal. */
bool baton_await(struct baton_thread *thread, bool (*done)(struct baton_thread *thread));
/* Ends that wait. May be called with any lock held. */
void baton_rouse(struct baton_thread *thread);
void baton_init_rousing(struct baton_thread *thread);

/* sched_ext.c: all but the first two do nothing without the scheduler. */
extern const struct baton_executor baton_sched_ext_executor;
long baton_attach_scheduler(unsigned int descriptor);
bool baton_has_scheduler(void);
/* Between these, the task runs only while its context has the baton. */
void baton_enlist(struct task_struct *task, const struct baton_context *context);
void baton_discharge(struct task_struct *task);
/* In a tick, for the holder: it keeps its CPU unless another task waits for that. */
void baton_renew_slice(void);
void baton_follow_switch(struct task_struct *leaving, struct task_struct *coming);

/* polling.c */
void baton_watch_polling(struct baton_thread *thread, const struct pt_regs *registers, long number);

/* threads.c */
long baton_gather_threads(void);
long baton_start_threads(void);
long baton_join_threads(void);
long baton_next_run(unsigned long index);
void baton_forget_threads(void);
void baton_task_exits(void);
/* Whether the host's last plan has contexts keep their CPUs while they are stopped. */
bool baton_stops_on_cpus(void);
/* For a program, that is all its tasks. */
bool baton_threads_have_finished(void);
void baton_count_unfinished(int change);
/* Whether it is about to fork the program of this run. */
bool baton_is_launcher(const struct task_struct *task);
/* The current task joins the run, with the baton or without as the plan says. */
void baton_begin_thread(struct baton_thread *thread);

/* Puts the current task under control, muted, and returns once its context has the baton. */
void baton_take_control(struct baton_thread *thread);
/* The reverse, for a muted thread. */
void baton_end_control(struct baton_thread *thread);

/* An absent context for what has this key, or NULL if the run has `limit` already. */
struct baton_context *baton_context_for(u64 key, unsigned int limit);

/* Deferred work leaves room for tasks. */
#define BATON_LIMIT_OF_DEFERRED (baton_has_scheduler() ? 192 : 128)

/* The thread or task of the current run that is this task and has not finished. */
struct baton_thread *baton_thread_of(const struct task_struct *task);
/* Goes through the slots of those. Starts and ends with NULL. */
struct baton_thread *baton_next_thread(struct baton_thread *thread);

/* probes.c */
int baton_register_probes(void);
void baton_watch_syscalls(struct task_struct *task);
bool baton_is_watched(const struct task_struct *task);
/* Valid within an RCU read-side section. May be NULL. */
struct task_struct *baton_watched_task(void);

/* coverage.c */
void baton_set_coverage(enum baton_coverage sort);

/* call_log.c: starts to, if the host has asked for it. */
int baton_log_calls(void);

/* interruptions.c: a periodic timer is work that is left for ever, so no sleep gets more. */
#define BATON_LONGEST_SLEEP_MS 50
/* The task leaves its CPU to sleep. */
void baton_note_sleeper(const struct task_struct *task);
/* For the watcher. Returns whether it is to look again soon. */
bool baton_interrupt_sleep(void);

/* spare_cpus.c */
int baton_start_runners(void);
unsigned int baton_spare_cpu_count(void);
/* Gives a pending context a CPU. Called with any lock held. */
void baton_assign_runner(struct baton_context *context);
/* The runtime's own task, or the kernel thread under control, that is this task. */
struct baton_thread *baton_spare_thread_of(const struct task_struct *task);
bool baton_is_stopped_with_interrupts_off(const struct baton_thread *except);

/* kernel_threads.c */
void baton_adopt(struct baton_thread *waker, struct task_struct *task);
void baton_arrive(struct baton_thread *thread);
void baton_await_arrivals(struct baton_thread *waker);
void baton_kernel_thread_exits(struct baton_thread *thread);
/* The test's set-up has woken a kernel thread or queued work. */
void baton_note_stir(void);
/* Lets that come to rest, as a thread that is awake at a run's start would not be adopted. */
void baton_let_kernel_threads_settle(void);
/* Lets go of those that rest. Returns false if one has woken meanwhile. */
bool baton_dismiss_kernel_threads(void);

/* readers.c */
bool baton_is_reading(struct baton_context *holder);
/* A task that is no context leaves its CPU (1) or comes to one (-1). NULL for a context. */
void baton_note_switch(const struct task_struct *task, int direction);
/* Waits out the readers that are not contexts. */
void baton_await_other_readers(void);

/* armed_timers.c */
int baton_track_timers(void);
bool baton_has_armed_timers(bool with_far_ones);
/* The one that is due first, or zeros. Far ones are left out. */
struct baton_timer_wait baton_next_armed_timer(void);
/* For how long a thread has been polling within one system call that a signal would end, or 0. */
u64 baton_time_spent_polling_ms(void);
/* Adds those that have not been counted yet to the run's findings. */
void baton_count_armed_timers(void);
void baton_forget_armed_timers(void);

/* time_outs.c: how many of this run's have been made timers. */
extern unsigned int baton_time_outs;

/* block_io.c */
int baton_track_io(void);
bool baton_has_io_in_flight(void);
/* Does nothing while it is too early for an answer. */
void baton_await_io(struct baton_thread *thread);

/* watcher.c */
int baton_start_watcher(void);
void baton_set_watching(bool watching);
void baton_on_idle(struct baton_run *run);
void baton_on_deadlock(struct baton_context *holder);
void baton_alert_watcher(void);
/* Ends the run, and the VM's use. May be called with any lock held. */
void baton_lose_control(enum baton_stall cause);
/* Whether anything but the test's own tasks may yet wake one of them. */
bool baton_has_work_left(bool with_far_timers);

/* ignored.c */
void baton_find_ignored(void);
bool baton_ignores_function(const void *function);
bool baton_is_work_of_the_tick(const void *function);
bool baton_is_end_of_sleep(const void *function);
bool baton_ignores_kernel_thread(const struct task_struct *task);

/* fingerprint.c */
long baton_fingerprint(bool with_mappings);

/* device.c */
void baton_ring(void);

/* Calls vprintk() so that the text is on the console when it returns. */
int baton_print_at_once(int (*print)(const char *format, va_list arguments), const char *format,
			va_list arguments);

#endif
