#pragma once

#include "replay/verification.h"
#include "support/progress.h"
#include "target/target.h"

namespace baton {

/// The bound and the budget of a search for a run that meets a schedule's constraints.
struct OrderSearchOptions {
    std::optional<unsigned> preemptions;
    std::optional<uint64_t> max_runs;
    std::optional<double> time_out;
};

/// A plan that does not give a schedule's order proves little: a constraint may have held a thread
/// inside a lock that it could have waited outside of, and a switch may have gone to a thread that
/// only needs a third one to run. Given the run of the resolution's plan, this looks for a plan
/// that does give the order. If there is one, it goes into the resolution and its run is returned.
/// Otherwise the resolution is told what the search has ruled out, and a run is returned only in
/// the place of one that Baton's holds made fail. A second call does nothing.
std::optional<Run> search_for_order(Target& target, Resolution& resolution, const Trace& attempt,
                                    const OrderSearchOptions& options, Progress& progress);

} // namespace baton
