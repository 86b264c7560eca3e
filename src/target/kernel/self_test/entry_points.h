#pragma once

#include "target/kernel/build/kernel.h"

#include <string>
#include <vector>

namespace baton {

/// Returns a sentence for each function that the kernel exports, that looks like one of those that
/// the runtime wraps, and that has no wrapper. The self-test cannot call these, but a driver can.
std::vector<std::string> unwrapped_entry_points(const Kernel& kernel);

} // namespace baton
