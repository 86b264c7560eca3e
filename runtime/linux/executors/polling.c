// SPDX-License-Identifier: MIT OR GPL-2.0
#include "polling.h"

#include <asm/irq_regs.h>
#include <asm/unistd.h>

#include "../internals/timekeeping.h"
#include "../tasks/arguments.h"
#include "../tasks/threads.h"
#include "sched_ext.h"

/* A thread that makes no system call for this long is taken to spin. */
#define USER_SPIN_TICKS (HZ / 10)

/* So is a thread whose registers stay the same for so many ticks, or that repeats a call. */
#define EQUAL_TICKS 2
#define EQUAL_SYSCALLS 32

#define LOOK_INTERVAL_NS NSEC_PER_MSEC
#define EQUAL_LOOKS 4
#define LOOK_MODE HRTIMER_MODE_REL_PINNED_HARD

/* Where the latest ticks have found the holder, since its last step in the kernel. */
static unsigned long tick_places[USER_SPIN_TICKS];

/* The instructions that are known to be in a busy-wait. A VM only ever has one test. */
static unsigned long spin_places[128];
static unsigned int spin_place_count;

static struct hrtimer look_timer;

/* When the holder last tried to give way. If that moment lasts, nobody else could run. */
static u64 lone_moment;

static u64 hash_of_arguments(const struct pt_regs *registers)
{
	const struct baton_arguments arguments = baton_arguments_in(registers);
	u64 hash = 0;

	for (size_t index = 0; index < ARRAY_SIZE(arguments.words); index++)
		hash = baton_mix(hash, arguments.words[index]);
	return hash;
}

static u64 hash_of_registers(const struct pt_regs *registers)
{
	const unsigned long words[] = {
		registers->ax,	registers->bx,	registers->cx,	registers->bp,	registers->sp,
		registers->r11, registers->r12, registers->r13, registers->r14, registers->r15};
	u64 hash = hash_of_arguments(registers);

	for (size_t index = 0; index < ARRAY_SIZE(words); index++)
		hash = baton_mix(hash, words[index]);
	return hash;
}

/* Returns how often the value has come again. */
static unsigned int repeats_of(struct baton_repetition *repetition, u64 value)
{
	repetition->count = repetition->value == value ? repetition->count + 1 : 0;
	repetition->value = value;
	return repetition->count;
}

void baton_watch_polling(struct baton_thread *thread, const struct pt_regs *registers, long number)
{
	const u64 call = baton_mix(hash_of_arguments(registers), number);
	const bool polls =
		baton_uses_sched_ext() &&
		repeats_of(&thread->syscalls, call) % EQUAL_SYSCALLS == EQUAL_SYSCALLS - 1;

	if (thread->stage == BATON_STAGE_CONTROLLED && (polls || number == __NR_sched_yield))
		thread->context->give_way = BATON_REASON_YIELD;
}

static bool is_spin_place(unsigned long place)
{
	for (unsigned int index = 0; index < spin_place_count; index++) {
		if (spin_places[index] == place)
			return true;
	}
	return false;
}

static void remember_places(unsigned int count)
{
	for (unsigned int index = 0; index < count; index++) {
		if (spin_place_count < ARRAY_SIZE(spin_places) &&
		    !is_spin_place(tick_places[index]))
			spin_places[spin_place_count++] = tick_places[index];
	}
}

/* Differs from turn to turn and from step to step. */
static u64 moment_of(const struct baton_run *run)
{
	return baton_mix(baton_mix(run->pulse, run->hand_overs), READ_ONCE(baton_mailbox->request));
}

static bool spins(struct baton_thread *thread)
{
	const unsigned int ticks = repeats_of(&thread->user_ticks, thread->context->run->pulse);
	const struct pt_regs *registers = get_irq_regs();
	bool is_spinning = ticks && ticks % USER_SPIN_TICKS == 0;

	if (!baton_uses_sched_ext() || !registers)
		return is_spinning;

	tick_places[ticks % USER_SPIN_TICKS] = registers->ip;
	is_spinning |=
		repeats_of(&thread->registers, baton_mix(hash_of_registers(registers),
							 thread->user_ticks.value)) >= EQUAL_TICKS;
	if (is_spinning)
		remember_places(min_t(unsigned int, ticks + 1, USER_SPIN_TICKS));
	return is_spinning;
}

bool baton_holder_spins_alone(void)
{
	return READ_ONCE(lone_moment) == moment_of(&baton_the_run);
}

/*
 * One look could catch a thread on its only way through the loop. So could the next, if the host
 * has not let it run meanwhile: unless its registers show that it has, it takes several more.
 */
static bool is_seen_spinning(const struct pt_regs *registers)
{
	static struct baton_repetition looks;
	static u64 first_state;
	const u64 state = baton_mix(hash_of_registers(registers), registers->ip);
	const unsigned int repeats = repeats_of(&looks, moment_of(&baton_the_run));

	if (!repeats)
		first_state = state;
	return state != first_state || repeats >= EQUAL_LOOKS;
}

enum hrtimer_restart baton_look_for_spin(struct hrtimer *timer);
enum hrtimer_restart baton_look_for_spin(struct hrtimer *timer)
{
	struct baton_thread *thread = this_cpu_read(baton_running);
	struct pt_regs *registers = get_irq_regs();

	if (!baton_is_racing())
		return HRTIMER_NORESTART;

	if (thread && baton_holds(thread->context) && registers && user_mode(registers) &&
	    is_spin_place(registers->ip) && is_seen_spinning(registers)) {
		WRITE_ONCE(lone_moment, moment_of(&baton_the_run));
		baton_spin_aside(thread->context);
	}

	hrtimer_set_expires(timer, hrtimer_cb_get_time(timer) + LOOK_INTERVAL_NS);
	return HRTIMER_RESTART;
}

static int __init set_up_look_timer(void)
{
	baton_set_up_hrtimer(&look_timer, baton_look_for_spin, CLOCK_MONOTONIC, LOOK_MODE);
	return 0;
}
late_initcall(set_up_look_timer);

/* On a CPU of its own, the thread spins on without the baton until its next step in the kernel. */
BATON_WRAP(void, update_process_times, int in_user_mode)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread && baton_holds(thread->context))
		baton_renew_slice();

	__real_update_process_times(in_user_mode);
	if (!thread || !in_user_mode || !baton_holds(thread->context))
		return;

	/* This also brings the timer to the CPU that the holder has moved to. */
	if (spin_place_count)
		hrtimer_start(&look_timer, LOOK_INTERVAL_NS, LOOK_MODE);
	if (!spins(thread))
		return;

	if (baton_uses_sched_ext())
		baton_spin_aside(thread->context);
	else
		baton_give_way(thread->context, BATON_REASON_SPIN);
}
