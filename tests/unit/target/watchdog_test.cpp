#include "target/process/watchdog.h"

#include <gtest/gtest.h>

namespace baton {
namespace {

/// The seconds after which a run with a limit of 10 s is ended, if it gets this share of a CPU.
int seconds_until_late(double cpu_share, bool is_asleep) {
    Watchdog watchdog(10);
    baton_posix_status status = {};
    status.context_count = 2;

    for (int second = 1;; ++second) {
        ++status.pulse;
        ++status.novelty;
        const Footprint taken = {.cpu_seconds = cpu_share * second, .is_asleep = is_asleep};
        if (const Stop stop = watchdog.look_at(status, taken, second); stop != Stop::None) {
            EXPECT_EQ(stop, Stop::Late);
            return second;
        }
    }
}

TEST(Watchdog, CountsTheTimeInWhichARunRunsOrSleeps) {
    EXPECT_EQ(seconds_until_late(1, false), 11);
    EXPECT_EQ(seconds_until_late(4, false), 11);
    EXPECT_EQ(seconds_until_late(0, true), 11);
}

TEST(Watchdog, LeavesOutTheTimeInWhichARunWaitsForACpu) {
    EXPECT_EQ(seconds_until_late(0.125, false), 81);
}

TEST(Watchdog, EndsARunThatNeverGetsACpu) {
    EXPECT_NEAR(seconds_until_late(0, false), 500, 1);
}

} // namespace
} // namespace baton
