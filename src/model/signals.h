#pragma once

#include "model/trace.h"

namespace baton {

/// A signal's handler runs within the thread that it interrupts, so the conflict index does not see
/// that the two race. Where it runs depends on where the signal is sent. This returns, sorted, the
/// points that send signals and the points of their receivers whose order with those can matter.
std::vector<RecordIndex> find_signal_conflicts(const Trace& trace);

} // namespace baton
