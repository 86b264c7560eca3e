#include "model/turns.h"

#include "fixtures/run_builder.h"
#include "target/hang.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

constexpr ContextId first = ContextId{0};
constexpr ContextId second = ContextId{1};

/// A run of two threads with none of the builder's opening records.
class TurnsTest : public testing::Test {
protected:
    TurnsTest() { builder_.run().records.clear(); }

    RecordIndex stop(size_t thread, baton_reason reason) {
        builder_.thread(thread);
        builder_.write();
        return builder_.hand_over(reason, 3 - thread);
    }

    RunBuilder builder_;
};

TEST_F(TurnsTest, EachEndsWithItsHandOverButTheLast) {
    const RecordIndex preemption = stop(1, BATON_REASON_SWITCH);
    const RecordIndex sleep = stop(2, BATON_REASON_SLEEP);
    builder_.thread(1);
    const RecordIndex last = builder_.read();
    const Turns turns(builder_.run());

    ASSERT_EQ(turns.all().size(), 3);
    EXPECT_EQ(turns.at(0).last(), preemption);
    EXPECT_EQ(turns.at(preemption + 1).context, second);
    EXPECT_EQ(turns.at(sleep).reason, Reason::Sleep);
    EXPECT_EQ(turns.at(last).reason, Reason::None);
    EXPECT_TRUE(turns.blocks_after(0));
    EXPECT_FALSE(turns.blocks_after(sleep));

    EXPECT_EQ(turns.next_of(first, 0), &turns.at(last));
    EXPECT_EQ(turns.next_of(second, sleep), nullptr);
    EXPECT_EQ(turns.latest_of(second, preemption), nullptr);
    EXPECT_EQ(turns.last_stop_of(first, preemption), nullptr);
    EXPECT_EQ(turns.last_stop_of(first, preemption + 1), &turns.at(0));
    EXPECT_EQ(turns.last_stop_of(first, no_record), &turns.at(0));
}

TEST_F(TurnsTest, AContextIsHeldBackOnlyUntilItGoesOn) {
    const RecordIndex hold = stop(1, BATON_REASON_WAIT);
    const RecordIndex sleep = stop(2, BATON_REASON_SLEEP);
    builder_.thread(1);
    builder_.read();
    const Turns turns(builder_.run());

    EXPECT_FALSE(turns.is_held_back(first, hold));
    EXPECT_TRUE(turns.is_held_back(first, hold + 1));
    EXPECT_TRUE(turns.is_held_back(first, sleep + 1));
    EXPECT_FALSE(turns.is_held_back(first, no_record));
    EXPECT_FALSE(turns.is_held_back(second, no_record));
}

TEST_F(TurnsTest, ASleeperMayEndItsOwnSleepBeforeItsHandOver) {
    const RecordIndex first_sleep = stop(1, BATON_REASON_SLEEP);
    builder_.thread(2);
    const RecordIndex by_other = builder_.wake(1);
    stop(2, BATON_REASON_SLEEP);
    builder_.thread(1);
    const RecordIndex by_time = builder_.wake(1, BATON_BY_TIME);
    builder_.hand_over(BATON_REASON_SLEEP, 2);
    const Turns turns(builder_.run());

    EXPECT_EQ(turns.at(first_sleep).woken, by_other);
    EXPECT_EQ(turns.at(by_time).woken, by_time);
}

TEST_F(TurnsTest, AHangIsNoFailureWhileAContextIsHeldBack) {
    stop(1, BATON_REASON_WAIT);
    builder_.thread(2);
    builder_.read();
    builder_.run().failure = Failure{"hang", "hang"};

    baton::Run held = builder_.run();
    discount_hang_during_hold(held);
    EXPECT_FALSE(held.failure);
    EXPECT_EQ(held.losses.unfinished_runs, 1);

    stop(2, BATON_REASON_SLEEP);
    stop(1, BATON_REASON_SLEEP);
    discount_hang_during_hold(builder_.run());
    EXPECT_TRUE(builder_.run().failure);
}

} // namespace
} // namespace baton
