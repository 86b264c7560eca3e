#pragma once

#include "search/strategies/steps.h"

#include <random>
#include <unordered_set>

namespace baton {

/// Proposes random runs that decide only around a few locations, and prefers those whose reads have
/// not yet seen each of their writes. That is the feedback of RFF (Wolff et al., ASPLOS 2024).
class Sampler {
public:
    explicit Sampler(uint64_t seed) : random_(seed) {}

    /// Returns whether some read saw a write that it had not seen in any run before.
    bool learn(const Observation& seen, Focus& focus);

    /// Nothing while no location is known.
    std::optional<Plan> next();

private:
    /// Memory that is known by the code that uses it, as its addresses change from run to run.
    struct Location {
        std::set<SiteHash> reads;
        std::set<SiteHash> writes;
        /// Where to decide: those, and the calls that take their locks.
        std::set<SiteHash> steps;
        size_t pairs_seen = 0;
        /// The most accesses in one run, and the samples since the last that showed anything new.
        uint32_t accesses = 0;
        uint32_t samples = 0;

        double weight() const;
    };

    Location& location_of(const Observation& seen, uint32_t place);

    std::mt19937_64 random_;
    std::vector<Location> locations_;
    std::unordered_map<SiteHash, size_t> location_by_write_;
    std::unordered_set<uint64_t> pairs_;
};

} // namespace baton
