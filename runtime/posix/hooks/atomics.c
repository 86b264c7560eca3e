// SPDX-License-Identifier: MIT OR GPL-2.0
/* The compiler's hooks for atomics, which have to carry the operation out as well. */
#include "hooks.h"

/* gcc puts hints for lock elision and for __sync builtins above the memory order. */
#define ORDER_MASK 0x7fff

typedef uint8_t word8;
typedef uint16_t word16;
typedef uint32_t word32;
typedef uint64_t word64;
typedef unsigned __int128 word128;

static unsigned int flags_for(int order)
{
	switch (order & ORDER_MASK) {
	case __ATOMIC_RELAXED:
		return BATON_WEAK;
	case __ATOMIC_CONSUME:
	case __ATOMIC_ACQUIRE:
		return BATON_WEAK | BATON_ACQUIRES;
	case __ATOMIC_RELEASE:
		return BATON_WEAK | BATON_RELEASES;
	case __ATOMIC_ACQ_REL:
		return BATON_WEAK | BATON_ACQUIRES | BATON_RELEASES;
	default:
		return BATON_ACQUIRES | BATON_RELEASES;
	}
}

/* Gives the memory on which to carry the access out. */
#define ANNOUNCE_WITH(address, flags, expected)                                   \
	((typeof(address))FORWARD_OR(address, baton_hook_atomic, CALLER, address, \
				     sizeof(*(address)), flags, expected))

#define ANNOUNCE(address, flags) ANNOUNCE_WITH(address, flags, NULL)

static unsigned int flags_for_update(int order)
{
	return BATON_HOOK_WRITES | BATON_UPDATE | flags_for(order);
}

static unsigned int flags_for_swap(int order, int failure_order)
{
	return flags_for_update(order) | BATON_COMPARES |
	       (flags_for(failure_order) & BATON_WEAK ? BATON_FAILS_WEAKLY : 0);
}

static inline void end_write(const volatile void *address, const volatile void *place)
{
	if (place != address)
		FORWARD(baton_hook_reordered);
}

/*
 * All is built on compare-and-swap, the one operation that the CPU has at every width. A first
 * guess that was torn only makes it go round again.
 */
#define UPDATE(bits, address, announcement, result)                                    \
	({                                                                             \
		volatile word##bits *const place = (announcement);                     \
		word##bits old = *place;                                               \
		for (word##bits seen;                                                  \
		     (seen = __sync_val_compare_and_swap(place, old, result)) != old;) \
			old = seen;                                                    \
		end_write(address, place);                                             \
		old;                                                                   \
	})

#define UPDATE_HOOK(bits, name, result)                                                     \
	COMPILER_HOOK word##bits __tsan_atomic##bits##_##name(volatile word##bits *address, \
							      word##bits value, int order)  \
	{                                                                                   \
		return UPDATE(bits, address, ANNOUNCE(address, flags_for_update(order)),    \
			      (word##bits)(result));                                        \
	}

/* Returns whether it has swapped, and leaves what was there in `found`. */
#define COMPARE_AND_SWAP(address, expected, found, is_weak)                                       \
	({                                                                                        \
		const word128 compared = (expected);                                              \
		typeof(address) place =                                                           \
			ANNOUNCE_WITH(address, flags_for_swap(order, failure_order), &compared);  \
		bool fails = false;                                                               \
		if ((is_weak) && *place == (expected))                                            \
			FORWARD(baton_hook_weak_swap, &fails);                                    \
		(found) =                                                                         \
			fails ? (expected) : __sync_val_compare_and_swap(place, expected, value); \
		fails |= (found) != (expected);                                                   \
		if (fails)                                                                        \
			FORWARD(baton_hook_failed, flags_for(failure_order));                     \
		end_write(address, place);                                                        \
		!fails;                                                                           \
	})

#define SWAP_HOOK(bits, strength, is_weak)                                                       \
	COMPILER_HOOK int __tsan_atomic##bits##_compare_exchange_##strength(                     \
		volatile word##bits *address, word##bits *expected, word##bits value, int order, \
		int failure_order)                                                               \
	{                                                                                        \
		const word##bits wanted = *expected;                                             \
		word##bits found;                                                                \
		const bool has_swapped = COMPARE_AND_SWAP(address, wanted, found, is_weak);      \
                                                                                                 \
		if (!has_swapped)                                                                \
			*expected = found;                                                       \
		return has_swapped;                                                              \
	}

#define ATOMIC_HOOKS(bits, load)                                                                \
	COMPILER_HOOK word##bits __tsan_atomic##bits##_load(volatile word##bits *address,       \
							    int order)                          \
	{                                                                                       \
		volatile word##bits *const place =                                              \
			ANNOUNCE(address, flags_for(order) & ~BATON_RELEASES);                  \
                                                                                                \
		return load;                                                                    \
	}                                                                                       \
                                                                                                \
	COMPILER_HOOK void __tsan_atomic##bits##_store(volatile word##bits *address,            \
						       word##bits value, int order)             \
	{                                                                                       \
		const unsigned int flags =                                                      \
			BATON_HOOK_WRITES | (flags_for(order) & ~BATON_ACQUIRES);               \
                                                                                                \
		UPDATE(bits, address, ANNOUNCE(address, flags), value);                         \
	}                                                                                       \
                                                                                                \
	COMPILER_HOOK word##bits __tsan_atomic##bits##_compare_exchange_val(                    \
		volatile word##bits *address, word##bits expected, word##bits value, int order, \
		int failure_order)                                                              \
	{                                                                                       \
		word##bits found;                                                               \
                                                                                                \
		COMPARE_AND_SWAP(address, expected, found, false);                              \
		return found;                                                                   \
	}                                                                                       \
                                                                                                \
	SWAP_HOOK(bits, strong, false)                                                          \
	SWAP_HOOK(bits, weak, true)                                                             \
	UPDATE_HOOK(bits, exchange, value)                                                      \
	UPDATE_HOOK(bits, fetch_add, old + value)                                               \
	UPDATE_HOOK(bits, fetch_sub, old - value)                                               \
	UPDATE_HOOK(bits, fetch_and, (old & value))                                             \
	UPDATE_HOOK(bits, fetch_or, old | value)                                                \
	UPDATE_HOOK(bits, fetch_xor, old ^ value)                                               \
	UPDATE_HOOK(bits, fetch_nand, ~(old & value))

ATOMIC_HOOKS(8, __atomic_load_n(place, __ATOMIC_SEQ_CST))
ATOMIC_HOOKS(16, __atomic_load_n(place, __ATOMIC_SEQ_CST))
ATOMIC_HOOKS(32, __atomic_load_n(place, __ATOMIC_SEQ_CST))
ATOMIC_HOOKS(64, __atomic_load_n(place, __ATOMIC_SEQ_CST))
ATOMIC_HOOKS(128, __sync_val_compare_and_swap(place, 0, 0))

COMPILER_HOOK void __tsan_atomic_thread_fence(int order)
{
	FORWARD(baton_hook_fence, CALLER, flags_for(order));
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

COMPILER_HOOK void __tsan_atomic_signal_fence(int order __attribute__((unused)))
{
}
