// SPDX-License-Identifier: MIT OR GPL-2.0
#include "polling.h"

#include <asm/irq_regs.h>
#include <asm/unistd.h>

#include "../internals/timekeeping.h"
#include "sched_ext.h"

/* A thread that makes no system call for this long is taken to spin. */
#define USER_SPIN_TICKS (HZ / 10)

/* So is a thread whose registers stay the same for so many ticks, or that repeats a call. */
#define EQUAL_TICKS 2
#define EQUAL_SYSCALLS 32

static u64 hash_of_arguments(const struct pt_regs *registers)
{
	const unsigned long words[] = {registers->di,  registers->si, registers->dx,
				       registers->r10, registers->r8, registers->r9};
	u64 hash = 0;

	for (size_t index = 0; index < ARRAY_SIZE(words); index++)
		hash = baton_mix(hash, words[index]);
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

static bool spins(struct baton_thread *thread)
{
	const unsigned int ticks = repeats_of(&thread->user_ticks, thread->context->run->pulse);
	const struct pt_regs *registers = get_irq_regs();

	if (baton_uses_sched_ext() && registers &&
	    repeats_of(&thread->registers, baton_mix(hash_of_registers(registers),
						     thread->user_ticks.value)) >= EQUAL_TICKS)
		return true;
	return ticks && ticks % USER_SPIN_TICKS == 0;
}

/* On a CPU of its own, the thread spins on without the baton until its next step in the kernel. */
BATON_WRAP(void, update_process_times, int in_user_mode)
{
	struct baton_thread *thread = this_cpu_read(baton_running);

	if (thread && baton_holds(thread->context))
		baton_renew_slice();

	__real_update_process_times(in_user_mode);
	if (!thread || !in_user_mode || !baton_holds(thread->context) || !spins(thread))
		return;

	if (baton_uses_sched_ext())
		baton_spin_aside(thread->context);
	else
		baton_give_way(thread->context, BATON_REASON_SPIN);
}
