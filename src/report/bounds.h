#pragma once

#include "search/bound.h"

#include <string>

namespace baton {

/// "every schedule with up to 2 preemptions in the focus".
std::string describe_bound(const Bound& bound);

/// The sentence that says within which bound no run meets a schedule's constraints.
std::string describe_ruled_out(const Bound& bound);

} // namespace baton
