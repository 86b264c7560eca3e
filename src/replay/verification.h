#pragma once

#include "replay/resolver.h"
#include "schedule/ordering.h"

namespace baton {

struct OrderingResult {
    Ordering ordering = Ordering::Forced;
    /// For one that is not forced: the lock or the point.
    std::string reason;
    /// A sentence for each point or context that was not found just as the schedule has it.
    std::vector<std::string> inexact;
    /// For constraints that are prevented: the schedules of which none meets them.
    std::optional<Bound> bound;
};

/// Whether a run under a schedule's plan went as the schedule says.
OrderingResult verify_order(const Resolution& resolution, const Trace& trace);

/// The same for each of its switches, and then for each of its constraints.
std::vector<OrderingResult> verify_each(const Resolution& resolution, const Trace& trace);

} // namespace baton
