#pragma once

#include "fuzz/store/ledger.h"
#include "search/observation.h"

#include <unordered_set>

namespace baton::fuzz {

/// What runs have reached so far in one build.
class Feedback {
public:
    struct Gain {
        /// That no run had reached, and that only runs with a switch had.
        size_t branches = 0;
        size_t without_a_race = 0;
    };

    void add(const Knowledge& known);

    /// What is new also goes into `news`.
    Gain add_branches(const Plan& plan, const Run& run, Knowledge& news);

    /// A pair is two instructions of different contexts that conflicted, in their order.
    size_t add_pairs(const Observation& seen, Knowledge& news);

    size_t branch_count() const { return branches_.size(); }
    size_t pair_count() const { return pairs_.size(); }

private:
    /// Whether each has been reached without a race.
    std::unordered_map<uint32_t, bool> branches_;
    std::unordered_set<uint64_t> pairs_;
};

} // namespace baton::fuzz
