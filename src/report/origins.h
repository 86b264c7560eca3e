#pragma once

#include "model/trace.h"

#include <set>

namespace baton {

/// Adds the points that explain how the chosen records came to be: where their deferred work was
/// queued, work that a switch let in, and the allocations that were made to fail.
void add_origins(const Trace& trace, std::set<RecordIndex>& chosen);

} // namespace baton
