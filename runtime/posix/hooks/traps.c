// SPDX-License-Identifier: MIT OR GPL-2.0
#include "traps.h"
#include "../process/modules.h"
#include "../signals/handlers.h"
#include "unhooked.h"

#include <string.h>
#include <sys/mman.h>

/* push es, which does not exist in 64-bit mode. A debugger would take int3 for its own. */
#define INVALID_OPCODE 0x06
#define JUMP_OPCODE 0xe9
#define JUMP_LENGTH 5

/* Stubs have to be within 2 GB of their module. This far below it, they are in nobody's way. */
#define STUB_DISTANCE (512ul << 20)
#define STUB_STEP (16ul << 20)

/* A trap takes some microseconds, so in a hot loop it would make a run look hung. */
#define MOST_HITS 20000

/* An instruction that has only ever met its own stack or constants is taken to go on so. */
#define MOST_PRIVATE_HITS 8

struct stub {
	uint8_t code[32];
};

/* What this process has done to one module. */
struct patch {
	uintptr_t base;
	const struct baton_trap *traps;
	uint32_t count;
	struct stub *stubs;
	bool is_inserted;
};

struct hits {
	uint16_t of_shared;
	uint16_t of_private;
};

/* By the index of the module in the mailbox, and by that of the trap. */
static struct patch patches[BATON_MAX_MODULES];
static struct hits hits[BATON_MAX_TRAPS];

static uint8_t *code_of(const struct patch *patch, uint32_t number)
{
	return (uint8_t *)(patch->base + patch->traps[number].place);
}

/* The runtime is in the same file as the program. */
static bool is_in_runtime(const uint8_t *code)
{
	return (const char *)code >= baton_text_begin && (const char *)code < baton_text_end;
}

static struct stub *map_near(uintptr_t code, size_t size)
{
	const uintptr_t nearest = code > 2 * STUB_DISTANCE ? code - STUB_DISTANCE : STUB_DISTANCE;

	for (uintptr_t distance = 0; distance < STUB_DISTANCE; distance += STUB_STEP) {
		void *stubs = mmap((void *)((nearest - distance) / PAGE * PAGE), size,
				   PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

		if (stubs != MAP_FAILED)
			return stubs;
	}
	return NULL;
}

static void write_stub(struct stub *stub, const struct baton_trap *trap, const uint8_t *code)
{
	const int32_t moved_by = (int32_t)(code - stub->code);
	const int32_t displacement = trap->displacement + moved_by;
	const int32_t jump = moved_by - JUMP_LENGTH;

	memcpy(stub->code, code, trap->length);
	if (trap->relative_at)
		memcpy(stub->code + trap->relative_at, &displacement, sizeof(displacement));

	stub->code[trap->length] = JUMP_OPCODE;
	memcpy(stub->code + trap->length + 1, &jump, sizeof(jump));
}

static void prepare(struct patch *patch, const struct baton_module *module)
{
	const uintptr_t base = baton_base_of(module);
	const uintptr_t first = base + baton_mailbox->traps[module->first_trap].place;

	*patch = (struct patch){
		.base = base,
		.traps = &baton_mailbox->traps[module->first_trap],
		.count = module->trap_count,
		.stubs = map_near(first, module->trap_count * sizeof(struct stub)),
	};

	for (uint32_t number = 0; patch->stubs && number < patch->count; number++)
		write_stub(&patch->stubs[number], &patch->traps[number], code_of(patch, number));
}

void baton_prepare_traps(void)
{
	for (uint32_t index = 0; index < baton_mailbox->module_count; index++) {
		const struct baton_module *module = &baton_mailbox->modules[index];

		if (!module->trap_count || !baton_may_stop_in(module))
			patches[index].count = 0;
		else if (!patches[index].count || patches[index].base != baton_base_of(module))
			prepare(&patches[index], module);
	}
}

static bool make_writable(const struct patch *patch)
{
	const uintptr_t begin = (uintptr_t)code_of(patch, 0) / PAGE * PAGE;
	const uintptr_t end = (uintptr_t)code_of(patch, patch->count - 1) + 1;

	return !mprotect((void *)begin, end - begin, PROT_READ | PROT_WRITE | PROT_EXEC);
}

void baton_insert_traps(void)
{
	baton_prepare_traps();

	for (struct patch *patch = patches; patch < patches + baton_mailbox->module_count;
	     patch++) {
		if (!patch->count || patch->is_inserted)
			continue;
		if (!patch->stubs || !make_writable(patch)) {
			baton_note_outside(BATON_OUTSIDE_NO_TRAPS);
			continue;
		}

		for (uint32_t number = 0; number < patch->count; number++) {
			uint8_t *code = code_of(patch, number);

			if (!is_in_runtime(code) && *code == patch->traps[number].first_byte)
				*code = INVALID_OPCODE;
		}
		patch->is_inserted = true;
	}
}

static void remove_trap(const struct patch *patch, uint32_t number)
{
	if (*code_of(patch, number) == INVALID_OPCODE)
		*code_of(patch, number) = patch->stubs[number].code[0];
}

void baton_remove_traps(void)
{
	for (struct patch *patch = patches; patch < patches + baton_mailbox->module_count;
	     patch++) {
		for (uint32_t number = 0; patch->is_inserted && number < patch->count; number++)
			remove_trap(patch, number);
		patch->is_inserted = false;
	}
}

static const struct patch *find_trap(const uint8_t *code, uint32_t *number)
{
	for (struct patch *patch = patches; patch < patches + baton_mailbox->module_count;
	     patch++) {
		uint32_t end = patch->is_inserted ? patch->count : 0;

		for (*number = 0; *number < end;) {
			const uint32_t middle = (*number + end) / 2;

			if (code_of(patch, middle) < code)
				*number = middle + 1;
			else
				end = middle;
		}
		if (patch->is_inserted && *number < patch->count && code_of(patch, *number) == code)
			return patch;
	}
	return NULL;
}

static void count_hit(const struct thread *self, const struct patch *patch, uint32_t number,
		      enum trap_effect effect)
{
	struct hits *own = &hits[&patch->traps[number] - baton_mailbox->traps];
	struct baton_posix_status *status = &baton_mailbox->status;

	if (effect == TRAP_ON_PRIVATE_MEMORY && !own->of_shared) {
		if (++own->of_private == MOST_PRIVATE_HITS)
			remove_trap(patch, number);
	} else if (effect != TRAP_WITHOUT_ACCESS && ++own->of_shared == MOST_HITS) {
		remove_trap(patch, number);
		if (!status->lost_traps++)
			status->lost_trap_pc = self->pc;
	}
}

static void pass_trap(const struct patch *patch, uint32_t number, greg_t *registers)
{
	const struct baton_trap *trap = &patch->traps[number];
	const uintptr_t next = (uintptr_t)code_of(patch, number) + trap->length;
	CONTROLLED_AT(self, next);

	registers[REG_RIP] = (greg_t)patch->stubs[number].code;
	if (self)
		count_hit(self, patch, number, baton_pass_unhooked(self, trap, next, registers));
}

static void on_invalid_opcode(int signal, siginfo_t *cause, void *state)
{
	greg_t *registers = ((ucontext_t *)state)->uc_mcontext.gregs;
	const int saved = errno;
	uint32_t number;
	const struct patch *patch =
		cause->si_code > 0 ? find_trap((const uint8_t *)registers[REG_RIP], &number) : NULL;

	if (!patch) {
		baton_forward_reserved_signal(signal, cause, state);
		return;
	}

	pass_trap(patch, number, registers);
	errno = saved;
}

void baton_catch_traps(void)
{
	baton_reserve_signal(SIGILL, on_invalid_opcode);
}
