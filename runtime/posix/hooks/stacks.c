// SPDX-License-Identifier: MIT OR GPL-2.0
/* Each thread's stack of instrumented calls, and the stacks that reports keep. */
#include "hooks.h"
#include "thinning.h"

/* The farthest that a call is believed to lie from the start of its function. */
#define LARGEST_FUNCTION (1ul << 20)

#define KEPT_BUCKETS 1024
#define MAX_KEPT (1u << 22)

/* Kept stacks form a tree. A root has no parent, and its context's id as its pc. */
struct kept_frame {
	uint64_t pc;
	uint32_t parent;
	uint32_t next_in_bucket;
};

static struct kept_frame *kept_frames;
static uint32_t kept_count = 1;
static uint32_t kept_buckets[KEPT_BUCKETS];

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

struct thread *baton_go_inside(uintptr_t return_address)
{
	struct thread *self = baton_self;
	const enum code_kind kind = baton_locate(return_address, &self->pc);

	baton_self = NULL;
	self->site = return_address;
	self->for_libc = kind == CODE_OF_LIBC;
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

void baton_tell_calls(struct thread *self)
{
	for (; self->told < self->depth; self->told++) {
		const struct call *call = &self->calls[self->told];

		if (call->count)
			baton_give_count(&self->context, call->count);
		baton_enter(&self->context, function_of(call),
			    call_site_of(self, self->told, call->return_address));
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
	if (self->told <= self->depth)
		return;

	baton_self = NULL;
	self->told--;
	baton_exit(&self->context, function_of(&self->calls[self->depth]));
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
	baton_tell_calls(self);
	baton_self = self;
}

/* A hot call that is deeper than the last is only noted, in case something in it is traced. */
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

	if (self && self->told < self->depth && !self->excess)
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

static uint32_t keep_frame(uint32_t parent, uint64_t pc)
{
	uint32_t *bucket = &kept_buckets[baton_mix(baton_mix(0, parent), pc) % KEPT_BUCKETS];

	for (uint32_t index = *bucket; index; index = kept_frames[index].next_in_bucket) {
		if (kept_frames[index].pc == pc && kept_frames[index].parent == parent)
			return index;
	}

	kept_frames[kept_count] = (struct kept_frame){pc, parent, *bucket};
	*bucket = kept_count;
	return kept_count++;
}

uint32_t baton_keep_stack(struct thread *self)
{
	uint32_t depth = self->depth;
	uint32_t kept;

	if (kept_count > MAX_KEPT - MAX_CALLS - 2)
		return 0;
	if (!kept_frames)
		kept_frames = baton_reserve(MAX_KEPT * sizeof(*kept_frames));

	while (depth && !self->calls[depth - 1].kept)
		depth--;

	kept = depth ? self->calls[depth - 1].kept : keep_frame(0, self->context.id);
	for (; depth < self->depth; depth++) {
		struct call *call = &self->calls[depth];

		kept = keep_frame(kept, call_site_of(self, depth, call->return_address));
		call->kept = kept;
	}
	return keep_frame(kept, self->pc);
}

void baton_copy_kept_stack(uint32_t kept, struct baton_stack *stack)
{
	stack->context = BATON_NO_CONTEXT;
	stack->depth = 0;
	if (!kept || kept >= kept_count)
		return;

	for (; kept_frames[kept].parent; kept = kept_frames[kept].parent)
		add_frame(stack, kept_frames[kept].pc);
	stack->context = (uint32_t)kept_frames[kept].pc;
}
