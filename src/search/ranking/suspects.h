#pragma once

#include "search/focus.h"
#include "search/observation.h"
#include "search/ranking/report_hints.h"

namespace baton {

/// An interleaving that bugs often need, such as a write between a check and its use, at certain
/// call sites. Threads that run the same code give the same patterns, as do a loop's iterations.
struct BugPattern {
    uint64_t identity;
    float weight;
};

/// A preemption that would bring some bug patterns about.
struct Suspect {
    Branch branch;
    /// Switches that follow it, to lead to a context that has yet to be started or woken.
    std::vector<PlanAction> hops;
    /// The heaviest first.
    std::vector<BugPattern> patterns;
    /// The access of the other context that it is about.
    SiteHash subject = {};
};

struct RunSuspects {
    std::vector<Suspect> suspects;
    /// The patterns that have already occurred in the run itself.
    std::vector<uint64_t> met;
};

/// `hints` may be null.
RunSuspects find_suspects(const Observation& seen, Focus& focus, ReportHints* hints);

} // namespace baton
