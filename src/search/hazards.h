#pragma once

#include "model/race_filter.h"
#include "search/example.h"

#include <map>
#include <memory>
#include <set>

namespace baton {

/// What runs show that need not fail under Baton and may on real hardware.
class Hazards {
public:
    struct Race {
        std::string title;
        std::string report;
        /// As describe_access() has them.
        std::string first;
        std::string second;
        /// For a race that has to be witnessed: the run with the fewest preemptions that did so.
        /// Unless it failed otherwise, the race is its failure.
        std::shared_ptr<const Example> example;
    };

    /// Beyond this many of each kind, the rest are left out.
    static constexpr size_t most_listed = 100;

    void add(const Plan& plan, const Trace& trace, const RaceFilter& filter);

    const std::vector<Race>& races() const { return races_; }

    /// Whether a run with at most so many preemptions has shown a race of the same instructions.
    bool has_shown(const InstructionPair& instructions, size_t preemptions) const;

    /// Atomics weaker than seq_cst through which threads communicated.
    const std::set<std::string>& weak_atomics() const { return weak_atomics_; }

    /// Whether that was so in a run in which they could not be reordered.
    bool has_sequential_atomics() const { return has_sequential_atomics_; }

    /// Source files without which some accesses could not be judged.
    std::set<std::string> missing_files;

private:
    /// Whether a run failed otherwise, and its preemptions. A lower one makes a better example.
    using Rank = std::pair<bool, size_t>;

    void add_race(const Plan& plan, const Trace& trace, const DataRace& race, Rank rank);

    std::map<InstructionPair, Rank> racing_instructions_;
    std::set<uint64_t> weak_sites_;
    std::vector<Race> races_;
    /// One for each race: that of its example.
    std::vector<Rank> ranks_;
    std::set<std::string> weak_atomics_;
    bool has_sequential_atomics_ = false;
};

} // namespace baton
