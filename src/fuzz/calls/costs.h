#pragma once

#include "fuzz/calls/program.h"
#include "trace/run.h"

#include <unordered_map>

namespace baton::fuzz {

/// Learns which calls make a run slow. A few take a hundred times as long as the rest, as they wait
/// for a grace period or patch the kernel's code, and they would have nearly all of the time.
class Costs {
public:
    void learn(const Program& program, const Run& run);

    /// From 1 for a program of the usual cost, down towards 0.
    double cheapness_of(const Program& program) const;

private:
    /// Of the logarithms of the seconds that programs took.
    struct Average {
        double value = 0;
        unsigned count = 0;

        void add(double logarithm);
    };

    Average all_;
    std::unordered_map<const CallType*, Average> by_call_;
};

} // namespace baton::fuzz
