#pragma once

#include "fuzz/calls/program.h"
#include "model/run.h"

#include <unordered_map>

namespace baton::fuzz {

/// Learns what each call adds to the time of a run. Some wait for a grace period or make a new
/// process necessary, and take a hundred times as long as others.
class Costs {
public:
    void learn(const Program& program, double seconds);

    /// Takes a run in which a mark comes before each call. Its records show at once which is dear.
    void learn(const Program& program, const Run& run);

    /// What a run of it is likely to take.
    double seconds_of(const Program& program) const;

private:
    struct Cost {
        double seconds = 0;
        unsigned count = 0;
        /// The mean of its recent numbers of records.
        double records = 0;
    };

    Cost cost_of(const Call& call) const;

    std::unordered_map<const CallType*, Cost> by_call_;
};

} // namespace baton::fuzz
