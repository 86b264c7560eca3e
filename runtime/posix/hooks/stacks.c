// SPDX-License-Identifier: MIT OR GPL-2.0
#include "stacks.h"
#include "../process/modules.h"
#include "addresses.h"
#include "hooks.h"
#include "thinning.h"
#include "traps.h"

/* The farthest that a call is believed to lie from the start of its function. */
#define LARGEST_FUNCTION (1ul << 20)

#define SAVED_BUCKETS 1024
#define MAX_SAVED_FRAMES (1u << 22)

/* Saved stacks form a tree. A root has no parent, and its context's id as its pc. */
struct saved_frame {
	uint64_t pc;
	uint32_t parent;
	uint32_t next_in_bucket;
};

static struct saved_frame *saved_frames;
static uint32_t saved_count = 1;
static uint32_t saved_buckets[SAVED_BUCKETS];

/* Where `caller` is now: at its call of some library, or failing that, at its start. */
static uint64_t place_in(const struct call *caller)
{
	const uintptr_t pc = *caller->slot;
	uint64_t code_address;

	if (pc - caller->function + LARGEST_FUNCTION < 2 * LARGEST_FUNCTION &&
	    baton_locate(pc, &code_address) == CODE_OF_PROGRAM)
		return code_address;

	baton_locate(caller->function, &code_address);
	return code_address;
}

static uint64_t call_site_of(const struct thread *thread, uint32_t depth, uintptr_t return_address)
{
	uint64_t code_address;

	if (baton_locate(return_address, &code_address) == CODE_OF_PROGRAM)
		return code_address;
	return depth ? place_in(&thread->calls[depth - 1]) : 0;
}

uint64_t baton_user_pc(const struct thread *self, uintptr_t return_address)
{
	return call_site_of(self, self->depth, return_address);
}

static void adopt_new_modules(void)
{
	const int saved = errno;

	baton_modules_have_changed = false;
	baton_scan_modules();
	if (baton_run->context_count > 1)
		baton_insert_traps();
	errno = saved;
}

struct thread *baton_enter_runtime(uintptr_t return_address)
{
	struct thread *self = baton_self;
	const enum code_kind kind = baton_locate(return_address, &self->pc);

	if (kind == CODE_OF_ALLOCATOR)
		return NULL;

	baton_self = NULL;
	self->site = return_address;
	self->for_libc = kind == CODE_OF_LIBC;
	if (baton_modules_have_changed && !self->for_libc)
		adopt_new_modules();
	if (kind != CODE_OF_PROGRAM)
		self->pc = baton_user_pc(self, return_address);
	return self;
}

static uint64_t function_of(const struct call *call)
{
	uint64_t code_address;

	baton_locate(call->function, &code_address);
	return code_address;
}

void baton_flush_calls(struct thread *self)
{
	for (; self->flushed_depth < self->depth; self->flushed_depth++) {
		const struct call *call = &self->calls[self->flushed_depth];

		if (call->count)
			baton_give_count(&self->context, call->count);
		baton_enter(&self->context, function_of(call),
			    call_site_of(self, self->flushed_depth, call->return_address));
	}
}

/* The call's frame ends at its return address. An older copy of that only makes it seem smaller. */
static void note_end_of_frame(const struct thread *self, const struct call *call)
{
	const uintptr_t stack_begin = self->context.stack_begin & LOCAL_ADDRESS_BITS;
	const uintptr_t stack_end = stack_begin + self->context.stack_size;
	const uintptr_t limit = self->depth ? (uintptr_t)(call[-1].slot + 1) : stack_end;
	struct baton_record *last = &baton_run->records[baton_run->trace->count - 1];

	if (last->kind != BATON_EXIT || baton_run->trace->lost_records ||
	    (uintptr_t)call->slot < stack_begin || limit > stack_end)
		return;

	for (const uintptr_t *word = call->slot; (uintptr_t)word < limit; word++) {
		if (*word == call->return_address) {
			last->address = baton_trace_address(word);
			return;
		}
	}
}

void baton_pop_call(struct thread *self)
{
	if (self->excess) {
		self->excess--;
		return;
	}
	if (!self->depth)
		return;

	self->depth--;
	if (self->flushed_depth <= self->depth)
		return;

	baton_self = NULL;
	self->flushed_depth--;
	baton_exit(&self->context, function_of(&self->calls[self->depth]));
	if (baton_run->context_count > 1)
		note_end_of_frame(self, &self->calls[self->depth]);
	baton_self = self;
}

static __attribute__((noinline)) void push_call(struct thread *self, uintptr_t function,
						uintptr_t return_address, const uintptr_t *slot)
{
	uint32_t count;

	/* A call that is no deeper in the stack than the new one was left by longjmp(). */
	while (self->depth && self->calls[self->depth - 1].slot <= slot) {
		self->excess = 0;
		baton_pop_call(self);
	}

	if (self->depth == MAX_CALLS) {
		self->excess++;
		return;
	}

	count = (uint32_t)baton_use_site(self, return_address);
	self->calls[self->depth++] = (struct call){function, return_address, slot, count, 0};
	if (count)
		return;

	baton_self = NULL;
	baton_flush_calls(self);
	baton_self = self;
}

/* The fast path only pushes a hot call. The core gets it if something inside it is traced. */
void baton_hook_enter(uintptr_t pc, uintptr_t return_address, const uintptr_t *slot)
{
	struct thread *self = baton_self;
	struct site *site;

	if (!self)
		return;

	site = first_site_for(self, return_address);
	if (!is_hot(self, site, return_address) || !self->depth || self->depth == MAX_CALLS ||
	    self->calls[self->depth - 1].slot <= slot) {
		push_call(self, pc, return_address, slot);
		return;
	}

	self->calls[self->depth++] =
		(struct call){pc, return_address, slot, (uint32_t)(WARM_EVENTS + ++site->uses), 0};
}

void baton_hook_exit(void)
{
	struct thread *self = baton_self;

	if (self && self->flushed_depth < self->depth && !self->excess)
		self->depth--;
	else if (self)
		baton_pop_call(self);
}

static void add_frame(struct baton_stack *stack, uint64_t pc)
{
	if (pc && stack->depth < BATON_STACK_DEPTH)
		stack->frames[stack->depth++] = pc;
}

void baton_copy_stack(const struct thread *thread, uint64_t pc, struct baton_stack *stack)
{
	stack->context = thread->context.id;
	stack->depth = 0;
	add_frame(stack, pc);
	for (uint32_t depth = thread->depth; depth-- > 0;)
		add_frame(stack, call_site_of(thread, depth, thread->calls[depth].return_address));
}

static uint32_t save_frame(uint32_t parent, uint64_t pc)
{
	uint32_t *bucket = &saved_buckets[baton_mix(baton_mix(0, parent), pc) % SAVED_BUCKETS];

	for (uint32_t index = *bucket; index; index = saved_frames[index].next_in_bucket) {
		if (saved_frames[index].pc == pc && saved_frames[index].parent == parent)
			return index;
	}

	saved_frames[saved_count] = (struct saved_frame){pc, parent, *bucket};
	*bucket = saved_count;
	return saved_count++;
}

uint32_t baton_save_stack(struct thread *self)
{
	uint32_t depth = self->depth;
	uint32_t stack_id;

	if (saved_count > MAX_SAVED_FRAMES - MAX_CALLS - 2)
		return 0;
	if (!saved_frames)
		saved_frames = baton_reserve(MAX_SAVED_FRAMES * sizeof(*saved_frames));

	while (depth && !self->calls[depth - 1].stack_id)
		depth--;

	stack_id = depth ? self->calls[depth - 1].stack_id : save_frame(0, self->context.id);
	for (; depth < self->depth; depth++) {
		struct call *call = &self->calls[depth];

		stack_id = save_frame(stack_id, call_site_of(self, depth, call->return_address));
		call->stack_id = stack_id;
	}
	return save_frame(stack_id, self->pc);
}

void baton_copy_saved_stack(uint32_t stack_id, struct baton_stack *stack)
{
	stack->context = BATON_NO_CONTEXT;
	stack->depth = 0;
	if (!stack_id || stack_id >= saved_count)
		return;

	for (; saved_frames[stack_id].parent; stack_id = saved_frames[stack_id].parent)
		add_frame(stack, saved_frames[stack_id].pc);
	stack->context = (uint32_t)saved_frames[stack_id].pc;
}
