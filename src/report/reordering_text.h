#pragma once

#include "model/call_tree.h"
#include "search/adviser.h"

namespace baton {

/// "relaxed", "acq_rel" and so on.
std::string_view to_string(MemoryOrder order);

/// For below a diagram: which store each reordered access has missed, and where that can happen.
/// Empty for a run that has none.
std::string describe_reorderings(const CallTree& calls);

std::string describe_advice(const Advice& advice);

} // namespace baton
