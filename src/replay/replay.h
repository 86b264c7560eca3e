#pragma once

#include "replay/order_search.h"
#include "search/findings.h"

namespace baton {

/// Makes the runs that it takes to find the schedule's points in the target's build.
Resolution resolve(Target& target, const Schedule& schedule);

/// Makes one run in the schedule's order, if search_for_order() can find a plan that gives it.
Run run_in_order(Target& target, Resolution& resolution, const OrderSearchOptions& options,
                 Progress& progress);

struct Replay {
    Findings findings;
    /// The worst among the runs.
    OrderingResult order;
    uint64_t forced_runs = 0;
    bool interrupted = false;

    std::optional<std::string> reason_for_doubt() const;
    Verdict verdict() const;
};

/// Runs a schedule `repeat` times. After Ctrl-C it returns what it has.
Replay replay(Target& target, const Schedule& schedule, uint64_t repeat, Progress& progress,
              const OrderSearchOptions& options = {});
Replay replay(Target& target, Resolution& resolution, uint64_t repeat, Progress& progress,
              const OrderSearchOptions& options = {});

} // namespace baton
