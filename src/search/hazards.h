#pragma once

#include "model/trace.h"

#include <set>

namespace baton {

/// What runs show that need not fail under Baton and may on real hardware. Only a trace that holds
/// all synchronisation can show these.
class Hazards {
public:
    struct Race {
        std::string title;
        std::string report;
        /// As describe_access() has them.
        std::string first;
        std::string second;
    };

    /// Beyond this many of each kind, the rest are left out.
    static constexpr size_t most_listed = 100;

    void add(const Trace& trace);

    const std::vector<Race>& races() const { return races_; }

    /// Atomics weaker than seq_cst through which threads communicated.
    const std::set<std::string>& weak_atomics() const { return weak_atomics_; }

private:
    std::set<std::pair<uint64_t, uint64_t>> racing_sites_;
    std::set<uint64_t> weak_sites_;
    std::vector<Race> races_;
    std::set<std::string> weak_atomics_;
};

} // namespace baton
