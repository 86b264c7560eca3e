/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * The runtime that is linked into a program.
 *
 * Its rules:
 *  - baton_self is NULL outside Baton, in a thread that Baton does not control, and inside the
 *    runtime. A hook then does nothing, and an interposer calls the real function.
 *  - Only the baton's holder runs, so the state here needs no lock.
 *  - No thread ever blocks in the kernel on another. A primitive keeps its real state, which is
 * only tried; a thread that would wait sleeps in baton_sleep() and tries again.
 *  - Nothing that decides the order depends on real time.
 */
#ifndef BATON_POSIX_RUNTIME_H
#define BATON_POSIX_RUNTIME_H

#include "../core/core.h"
#include "mailbox.h"
#include "real.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <time.h>

#pragma GCC visibility push(hidden)

#define NEVER UINT64_MAX
#define NS_PER_SECOND 1000000000ull
#define NS_PER_MS 1000000ull
#define NS_PER_US 1000ull

/* Any thread may be this late, so an order that is asked for may count on it. */
#define USUAL_DELAY_NS (100 * NS_PER_MS)

#define MAX_CALLS 1024
#define MAX_SITES 16384
#define SIGNAL_STACK_SIZE 65536

/* One call of an instrumented function. */
struct call {
	uintptr_t function;
	uintptr_t return_address;
	/* Where the return address of a call that it makes lies, while it has pushed nothing. */
	const uintptr_t *slot;
	/* Its count if its site is hot, else 0. */
	uint32_t count;
	/* Its place among the kept stacks, or 0. */
	uint32_t kept;
};

struct site {
	uintptr_t pc;
	uint64_t uses;
};

struct wait {
	enum baton_wait_kind kind;
	const void *object;
	/* In virtual time. */
	uint64_t deadline;
	bool cancellable;
	/* Whether it has to look again when a signal may have come. */
	bool takes_signals;
	uint32_t futex_bits;
	struct pollfd *descriptors;
	nfds_t descriptor_count;

	/* Waiters wake first in, first out, unless the plan says otherwise. */
	uint64_t ticket;
	bool notified;
	bool ended_by_cancel;
};

/* When a thread has to let the others run. All of it starts anew with each turn. */
struct pace {
	/* Those of the run, when the turn began. */
	uint64_t hand_overs;
	/* Points since the last one that was new, and how many of those can be part of a poll. */
	uint32_t stale;
	uint32_t stale_polls;
	uint32_t polls;
	/* An enum baton_reason once it is due, and the points that have passed since. */
	uint32_t due;
	uint32_t overdue;
};

struct thread {
	/* Calls and accesses so far, up to WARM_EVENTS. */
	uint32_t events;
	uint32_t until_probe;
	uint16_t segment;
	/* A segment that its own is known to follow. */
	uint16_t earlier_writer;
	/* Whether it has written to shared memory since its last point, with no room to say so. */
	bool wrote_unseen;
	uint32_t depth;
	/* The calls, from the outermost, that the core has been told of. */
	uint32_t told;
	uint32_t excess;

	/* The code address of what the thread is doing in the runtime, and whether libc asked. */
	uint64_t pc;
	bool for_libc;
	/* The same as an address in memory. */
	uintptr_t site;
	struct baton_record *last_access;
	uint32_t stream_locks;
	uint32_t parked;
	struct wait wait;
	struct pace pace;
	uint32_t clock_readings;
	uint64_t polling_since;
	uint64_t draws;

	pthread_t handle;
	void *(*routine)(void *argument);
	void *argument;
	bool detached;
	bool joined;
	bool cancelled;
	bool cancels_anywhere;
	/* Robust, and held until the thread is really gone. */
	pthread_mutex_t alive;

	struct baton_context context;
	struct call calls[MAX_CALLS];
	struct site sites[MAX_SITES];
	char signal_stack[SIGNAL_STACK_SIZE];
};

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

extern THREAD_LOCAL struct thread *baton_self;
/* The same, but also while inside the runtime. */
extern THREAD_LOCAL struct thread *baton_owner;

extern struct baton_posix_mailbox *baton_mailbox;
extern struct baton_run baton_run;
extern struct thread *baton_threads;
extern bool baton_is_debugged;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare. */
#define for_each_thread(thread)                     \
	for (struct thread *thread = baton_threads; \
	     (thread) < baton_threads + baton_run.context_count; (thread)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct thread *thread_of(const struct baton_context *context)
{
	return &baton_threads[context->id];
}

static inline bool is_in_state(const struct thread *thread, enum baton_state state)
{
	return thread->context.state == state;
}

/* calls.c */

struct thread *baton_go_inside(uintptr_t return_address);

static inline void baton_go_outside(struct thread **self)
{
	if (*self)
		baton_self = *self;
}

/* Declares the calling thread, or NULL, which is inside the runtime until the function ends. */
#define CONTROLLED(self) CONTROLLED_AT(self, (uintptr_t)__builtin_return_address(0))

#define CONTROLLED_AT(self, pc)                                          \
	struct thread *self __attribute__((cleanup(baton_go_outside))) = \
		baton_self ? baton_go_inside(pc) : NULL

void baton_pop_call(struct thread *self);

/* Tells the core of the calls that were left out so far. */
void baton_tell_calls(struct thread *self);

/* The code address of the program's own call, for one that a library made on its behalf. */
uint64_t baton_user_pc(const struct thread *self, uintptr_t return_address);

void baton_copy_stack(const struct thread *thread, uint64_t pc, struct baton_stack *stack);

/* A small number from which baton_copy_kept_stack() gives the present stack, or 0. */
uint32_t baton_keep_stack(struct thread *self);
void baton_copy_kept_stack(uint32_t kept, struct baton_stack *stack);

/* access.c */

/* A read, write or free by a thread that is inside the runtime. */
void baton_access(struct thread *self, const volatile void *address, size_t size,
		  enum baton_record_kind kind, unsigned int flags);

/* A point that is no access and no lock operation. The record is NULL if the trace is full. */
struct baton_record *baton_sync_point(struct thread *self, enum baton_record_kind kind,
				      unsigned int flags, const void *object, size_t size);

void baton_order(struct thread *self, unsigned int flags, const void *object);

/* modules.c */

enum code_kind {
	CODE_OF_PROGRAM,
	CODE_OF_LIBC,
	CODE_OF_OTHERS,
};

void baton_scan_modules(void);
void baton_mark_instrumented(uintptr_t pc);
enum code_kind baton_locate(uintptr_t pc, uint64_t *code_address);

/* start.c */

/* Takes control, if Baton started the program. Returns in each run. */
void baton_take_control(void);
void *baton_reserve(size_t size);
void baton_release_cpu(void);

/* threads.c */

void baton_prepare_threads(void);
void baton_start_main_thread(void);

/* Waits until a thread that has finished is out of libc, where it would race for the heap. */
void baton_settle(void);

int baton_create(struct thread *self, pthread_t *handle, const pthread_attr_t *attributes,
		 void *(*routine)(void *), void *argument);
int baton_join(struct thread *self, pthread_t handle, void **result, uint64_t deadline);
int baton_detach(pthread_t handle);

/* waits.c */

extern const struct baton_executor baton_executor;
extern uint64_t baton_tickets;

/* Makes the thread a waiter, who can be woken from here on. */
void baton_begin_wait(struct thread *self, struct wait wait);

/* Sleeps until it is woken. Returns false if the deadline came instead. */
bool baton_end_wait(struct thread *self);

static inline bool baton_sleep(struct thread *self, struct wait wait)
{
	baton_begin_wait(self, wait);
	return baton_end_wait(self);
}

void baton_wake(struct thread *self, struct thread *waiter, enum baton_cause cause);
void baton_wake_all(struct thread *self, enum baton_wait_kind kind, const void *object);

/* After a BATON_NOTIFY: the waiter that is to be woken next, or NULL. */
struct thread *baton_next_waiter(struct thread *self, const struct wait *like, bool may_choose);

/* Acts on a pending pthread_cancel(), and then does not return. */
static inline void baton_test_cancel(const struct thread *self)
{
	if (self->cancelled)
		pthread_testcancel();
}

/* pace.c */

/* Before each point. `polls` is whether a loop that waits for another thread could make it. */
void baton_pace(struct thread *self, bool polls);

/* After a point: returns whether the run has not lately seen one with this signature. */
bool baton_is_new(struct thread *self, uint64_t signature);

/* The same two for a sample of the accesses that are left out. */
void baton_probe(struct thread *self, uint64_t signature, bool polls);

void baton_yield(struct thread *self);

/* clock.c */

extern uint64_t baton_now;

/* Virtual time for a reading of a clock, and for a span from now. */
uint64_t baton_deadline_at(clockid_t clock, const struct timespec *time);
uint64_t baton_deadline_in(const struct timespec *span);
uint64_t baton_deadline_in_ms(int milliseconds);
struct timespec baton_read_clock(struct thread *self, clockid_t clock);

/* The first deadline of any thread or timer, and whether it is only the end of a sleep. */
uint64_t baton_next_deadline(bool *is_sleep);
void baton_advance_clock(struct thread *self, uint64_t time);

/* Threads have been busy for about this long. */
void baton_spend_time(struct thread *self, uint64_t ns);

static inline bool is_valid_time(const struct timespec *time)
{
	return time->tv_nsec >= 0 && time->tv_nsec < (long)NS_PER_SECOND;
}

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

/* time_calls.c */

int baton_sleep_for(struct thread *self, const struct timespec *span);

/* stalls.c */

bool baton_pass_time(struct baton_context *holder);
void baton_count_tick(struct thread *self);
void baton_stall(struct baton_context *holder);
void baton_check_for_cycle(struct thread *self);

/* The thread that has to act for this one to go on, if that is known. */
struct thread *baton_blocker_of(const struct thread *thread);

/* locks.c, conditions.c, once.c */

/* A deadline for an attempt that does not wait. */
#define AT_ONCE 0

int baton_lock_mutex(struct thread *self, pthread_mutex_t *mutex, uint64_t deadline);
int baton_unlock_mutex(struct thread *self, pthread_mutex_t *mutex);

/* Takes a lock of any kind. `attempt` returns EBUSY if it would have to wait. */
int baton_take(struct thread *self, struct wait wait, size_t size, unsigned int flags,
	       int (*attempt)(void *lock));
void baton_begin_release(struct thread *self, const void *lock, size_t size, unsigned int flags);
void baton_end_release(struct thread *self, enum baton_wait_kind kind, const void *lock);

int baton_wait_on_condition(struct thread *self, pthread_cond_t *condition, pthread_mutex_t *mutex,
			    uint64_t deadline);
void baton_signal_condition(struct thread *self, pthread_cond_t *condition, bool all);
void baton_run_once(struct thread *self, int *word, void (*routine)(void));

/* descriptors.c, timers.c, random.c */

/* Wakes those whose descriptors are ready. Returns whether there were any. */
bool baton_poll_waiters(struct thread *self);
bool baton_waits_for_network(void);
void baton_note_output_channel(void);

uint64_t baton_next_timer(void);
void baton_fire_timers(struct thread *self);
void baton_forget_timer(int descriptor);

void baton_fill_randomly(void *buffer, size_t size);
bool baton_is_random_device(int descriptor);

/* outside.c */

void baton_note_outside(enum baton_outside what);
void baton_prepare_for_forks(void);
bool baton_has_children(void);
bool baton_expects_signal(void);

/* heap.c */

/* What a freed block is filled with. As an address it is not canonical, so using it faults. */
#define POISON 0xdeadba70f4eed00dull

extern bool baton_has_own_allocator;

void baton_prepare_heap(void);

/* Ends the run if the address lies in a freed block. */
void baton_check_freed(struct thread *self, uintptr_t address, enum baton_ending_kind kind);

static inline bool looks_freed(uintptr_t address)
{
	return *(const volatile uint64_t *)(address & ~7ul) == POISON;
}

static inline void baton_check_use(struct thread *self, const volatile void *address)
{
	if (looks_freed((uintptr_t)address))
		baton_check_freed(self, (uintptr_t)address, BATON_ENDED_BY_USE_AFTER_FREE);
}

/* ending.c */

void baton_catch_signals(void);
void baton_use_signal_stack(struct thread *self);

/* Describes the threads, beside what the caller has put into the mailbox, and ends the process. */
_Noreturn void baton_end_run(struct thread *self, enum baton_ending_kind kind);

/* Tells the host that the run is not stuck, and ends it if the host has had enough. */
static inline void baton_show_life(struct thread *self)
{
	baton_mailbox->status.pulse++;
	if (__atomic_load_n(&baton_mailbox->status.stop, __ATOMIC_RELAXED))
		baton_end_run(self, BATON_ENDED_BY_REQUEST);
}

#pragma GCC visibility pop

#endif
