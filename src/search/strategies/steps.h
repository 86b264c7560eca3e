#pragma once

#include "search/focus.h"
#include "search/observation.h"

#include <set>

namespace baton {

/// The sites at which a random policy decides: those that have communicated in some run.
class Steps {
public:
    void learn(const Observation& seen, Focus& focus);

    bool has(SiteHash site) const { return sites_.contains(site); }

    /// A plan that decides at all of them.
    Plan plan(baton_policy policy, uint64_t seed) const;

private:
    std::set<SiteHash> sites_;
    /// The most that one run has had.
    uint32_t most_steps_ = 0;
};

} // namespace baton
