#pragma once

#include "support/progress.h"

#include <algorithm>

namespace baton {

/// A stopwatch for time-outs, which leaves out the time in which this process stood still, as it
/// does in a paused container or a suspended machine. A test that was frozen with it has not hung.
/// It has to be read several times a second, as it takes a long gap between readings for a pause.
class RunningTime {
public:
    double seconds() {
        const double now = wall_.seconds();
        const double gap = now - last_reading_;

        last_reading_ = now;
        total_ += std::min(gap, longest_counted_gap);
        was_paused_ |= gap > shortest_pause;
        return total_;
    }

    /// Whether a gap up to the last reading was too long to be the work of a busy machine. The
    /// test's own clocks have then jumped, which can make its timers and watchdogs fire.
    bool was_paused() const { return was_paused_; }

    static constexpr double shortest_pause = 2;

    /// How often a run is made again because of a pause.
    static constexpr unsigned most_repeats = 3;

private:
    static constexpr double longest_counted_gap = 0.25;

    Stopwatch wall_;
    double last_reading_ = 0;
    double total_ = 0;
    bool was_paused_ = false;
};

} // namespace baton
