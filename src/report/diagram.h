#pragma once

#include "model/call_tree.h"

namespace baton {

/// A run in plain text, one column for each context that matters, with time running down.
std::string draw_diagram(const CallTree& calls);

} // namespace baton
