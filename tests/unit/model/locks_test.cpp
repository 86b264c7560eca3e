#include "model/locks.h"

#include "fixtures/run_builder.h"
#include "model/waits.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

using Addresses = std::vector<uint64_t>;

constexpr uint64_t outer = 0x9000;
constexpr uint64_t middle = 0x9100;
constexpr uint64_t inner = 0x9200;

Addresses held_at(const RunBuilder& run, RecordIndex record) {
    const Trace trace = run.trace();
    Addresses addresses;
    for (const HeldLock& lock : trace.locks_at(record)) {
        addresses.push_back(lock.address);
    }
    return addresses;
}

TEST(Locks, AreHeldFromAfterTheirCallUpToTheirUnlockInAnyOrder) {
    RunBuilder run;
    const RecordIndex call = run.lock(outer);
    run.lock(middle);
    run.lock(inner);
    const RecordIndex unlock = run.unlock(middle);
    const RecordIndex with_two = run.unlock(inner);
    const RecordIndex with_one = run.write();

    EXPECT_EQ(held_at(run, call), Addresses());
    EXPECT_EQ(held_at(run, unlock), (Addresses{outer, middle, inner}));
    EXPECT_EQ(held_at(run, with_two), (Addresses{outer, inner}));
    EXPECT_EQ(held_at(run, with_one), Addresses{outer});
}

TEST(Locks, ARecursiveOneIsHeldUntilItsLastUnlock) {
    RunBuilder run;
    run.lock(outer);
    run.lock(outer);
    run.unlock(outer);
    const RecordIndex inside = run.unlock(outer);

    EXPECT_EQ(held_at(run, inside), Addresses{outer});
    EXPECT_EQ(held_at(run, run.write()), Addresses());
}

TEST(Locks, AnotherContextMayReleaseASemaphore) {
    RunBuilder run;
    run.lock(outer);
    run.thread(2);
    run.unlock(outer);
    run.thread(1);

    EXPECT_EQ(held_at(run, run.write()), Addresses());
}

TEST(Locks, AWriterWaitsForTheReaderThatIsLeft) {
    RunBuilder run(3);
    const RecordIndex staying = run.lock(outer, BATON_SHARED);
    run.thread(2);
    run.lock(outer, BATON_SHARED);
    run.unlock(outer);
    run.thread(3);
    run.add(BATON_LOCK, {.address = outer});
    run.add(BATON_BLOCK, {.address = outer, .size = 0});

    const Trace trace = run.trace();
    ASSERT_EQ(trace.waits().size(), 1);
    EXPECT_EQ(trace.waits().front().holder, staying);
}

TEST(Locks, AReaderThatUpgradesWaitsForTheOtherReader) {
    RunBuilder run;
    const RecordIndex other = run.lock(outer, BATON_SHARED);
    run.thread(2);
    run.lock(outer, BATON_SHARED);
    run.add(BATON_LOCK, {.address = outer});
    run.add(BATON_BLOCK, {.address = outer, .size = 0});

    const Trace trace = run.trace();
    ASSERT_EQ(trace.waits().size(), 1);
    EXPECT_EQ(trace.waits().front().holder, other);
}

TEST(Locks, AnUnlockWakesItsWaiterAndNotTheNotifyBeforeIt) {
    RunBuilder run;
    run.lock(outer);
    run.thread(2);
    run.add(BATON_LOCK, {.address = outer});
    run.add(BATON_BLOCK, {.address = outer, .size = 0});
    run.thread(1);
    run.add(BATON_NOTIFY, {.address = inner});
    run.unlock(outer);
    const RecordIndex waking = run.wake(2);

    const Trace trace = run.trace();
    ASSERT_EQ(trace.waits().size(), 1);
    EXPECT_EQ(trace.waits().front().woken, waking);
    EXPECT_EQ(trace.waits().front().notify, no_record);
}

} // namespace
} // namespace baton
