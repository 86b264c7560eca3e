#include "model/bit_locks.h"

#include "fixtures/run_builder.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

constexpr uint64_t locked = 4;
constexpr uint64_t dirty = 1;

class BitLocks : public testing::Test {
protected:
    RecordIndex write(uint64_t prior, const std::string& helper = "", uint64_t word = 0x5000) {
        const RecordIndex index =
            run.write({.address = word, .flags = BATON_HAS_VALUE, .inlined = helper});
        run.run().records[index].raw().value = prior;
        return index;
    }

    RecordIndex attempt(uint64_t prior) { return write(prior, "try_bit/atomic_set"); }

    /// Thread 2 finds the lock taken, and writes other words on its way to sleep.
    RecordIndex sleep(uint64_t prior, const std::string& function = "await_bit") {
        run.thread(2);
        attempt(prior);
        write(0, "try_bit", 0x7000);
        run.enter(function);
        write(0, "try_bit/atomic_set", 0x6000);
        return run.add(BATON_HAND_OVER, {});
    }

    RecordIndex taking(RecordIndex sleep) const { return bit_lock_taking(run.trace(), sleep); }

    RunBuilder run{3};
};

TEST_F(BitLocks, TheHolderIsWhoLastSetTheBit) {
    run.thread(3);
    attempt(0);
    write(locked);
    run.thread(1);
    const RecordIndex taken = attempt(0);

    // Neither another flag nor a failed attempt takes the lock.
    run.thread(3);
    write(locked);
    attempt(locked | dirty);
    EXPECT_EQ(taking(sleep(locked | dirty)), taken);
}

TEST_F(BitLocks, AnotherLockInTheWordDoesNotCountOnceItIsReleased) {
    const RecordIndex taken = attempt(0);
    run.thread(3);
    attempt(locked);
    write(locked | 64);
    EXPECT_EQ(taking(sleep(locked)), taken);
}

TEST_F(BitLocks, OneThatWasTakenBeforeTheTraceHasNoHolder) {
    EXPECT_EQ(taking(sleep(locked)), no_record);
}

TEST_F(BitLocks, OneThatMayHaveGoneWithARequestHasNoHolder) {
    attempt(0);
    run.enter("submit");
    EXPECT_EQ(taking(sleep(locked)), no_record);
}

TEST_F(BitLocks, OneThatTheWaiterTookIsTakenToHaveGoneWithARequest) {
    run.thread(2);
    attempt(0);
    EXPECT_EQ(taking(sleep(locked)), no_record);
}

TEST_F(BitLocks, AnotherSleepAfterAFailedAttemptIsNoWaitForTheLock) {
    attempt(0);
    EXPECT_EQ(taking(sleep(locked, "nap")), no_record);
}

} // namespace
} // namespace baton
