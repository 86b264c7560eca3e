#pragma once

#include "replay/order_search.h"

namespace baton {

/// For constraints that `attempt` did not meet, and whose points are all known. If a run meets them
/// all, its plan goes into the resolution and it is returned. Otherwise the resolution gets the
/// bound that was covered, or the reason why the question is still open.
std::optional<Run> meet_constraints(Target& target, Resolution& resolution, const Trace& attempt,
                                    const OrderSearchOptions& options, Progress& progress);

} // namespace baton
