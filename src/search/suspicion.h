#pragma once

#include "search/focus.h"
#include "search/leads.h"
#include "search/observation.h"

namespace baton {

/// A kind of order that bugs often need, at certain sites. Threads that do the same give the same
/// signs, and so do the turns of a loop.
struct Sign {
    uint64_t identity;
    float weight;
};

/// A branch that would bring some signs about.
struct Suspect {
    Branch branch;
    /// Switches that follow it, to lead to a context that has yet to be started or woken.
    std::vector<PlanAction> hops;
    /// The heaviest first.
    std::vector<Sign> signs;
    /// The access of the other context that it is about.
    SiteHash subject = {};
};

struct Suspicion {
    std::vector<Suspect> suspects;
    /// The signs that the run itself has had.
    std::vector<uint64_t> met;
};

/// `leads` may be null.
Suspicion find_suspects(const Observation& seen, Focus& focus, Leads* leads);

} // namespace baton
