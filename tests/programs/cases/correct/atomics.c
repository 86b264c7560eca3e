// Every atomic operation at 1, 2, 4 and 8 bytes, the __sync builtins, and fences that keep two
// threads from both missing the other's store.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CHECK_OPERATIONS(type)                                                                     \
	do {                                                                                       \
		static type value;                                                                 \
		type expected = 0;                                                                 \
		__atomic_store_n(&value, (type)~0, __ATOMIC_SEQ_CST);                              \
		assert(__atomic_exchange_n(&value, 12, __ATOMIC_SEQ_CST) == (type)~0);             \
		assert(__atomic_fetch_sub(&value, 2, __ATOMIC_SEQ_CST) == 12);                     \
		assert(__atomic_fetch_and(&value, 6, __ATOMIC_SEQ_CST) == 10);                     \
		assert(__atomic_fetch_or(&value, 5, __ATOMIC_SEQ_CST) == 2);                       \
		assert(__atomic_fetch_xor(&value, 1, __ATOMIC_SEQ_CST) == 7);                      \
		assert(__atomic_fetch_nand(&value, 3, __ATOMIC_SEQ_CST) == 6);                     \
		assert(!__atomic_compare_exchange_n(&value, &expected, 9, false, __ATOMIC_SEQ_CST, \
						    __ATOMIC_SEQ_CST));                            \
		assert(expected == (type)~2);                                                      \
		assert(__sync_val_compare_and_swap(&value, expected, 9) == expected);              \
		assert(__atomic_load_n(&value, __ATOMIC_SEQ_CST) == 9);                            \
	} while (0)

struct side {
	atomic_bool arrived;
	bool saw_other;
	struct side *other;
};

static _Atomic uint8_t count8;
static _Atomic uint16_t count16;
static _Atomic uint32_t count32;
static _Atomic uint64_t count64;
static int sync_count, sync_lock, under_sync_lock;

static void *work(void *argument)
{
	struct side *side = argument;

	atomic_store_explicit(&side->arrived, true, memory_order_relaxed);
	atomic_thread_fence(memory_order_seq_cst);
	side->saw_other = atomic_load_explicit(&side->other->arrived, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);

	count8 += 1;
	count16 += 1 << 8;
	count32 += 1 << 16;
	count64 += 1ULL << 32;

	__sync_fetch_and_add(&sync_count, 1);
	__sync_synchronize();
	while (__sync_lock_test_and_set(&sync_lock, 1))
		continue;
	under_sync_lock++;
	__sync_lock_release(&sync_lock);
	return NULL;
}

int main(void)
{
	static struct side sides[2] = {{.other = &sides[1]}, {.other = &sides[0]}};
	pthread_t thread;

	pthread_create(&thread, NULL, work, &sides[0]);
	work(&sides[1]);
	pthread_join(thread, NULL);

	assert(sides[0].saw_other || sides[1].saw_other);
	assert(count8 == 2 && count16 == 2 << 8 && count32 == 2 << 16 && count64 == 2ULL << 32);
	assert(sync_count == 2 && under_sync_lock == 2);

	CHECK_OPERATIONS(uint8_t);
	CHECK_OPERATIONS(uint16_t);
	CHECK_OPERATIONS(uint32_t);
	CHECK_OPERATIONS(uint64_t);
	return 0;
}
