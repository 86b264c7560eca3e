#pragma once

#include "model/trace.h"

namespace baton {

/// The failure for a run that was stopped after `seconds`: where each unfinished context was.
Failure describe_hang(const Trace& trace, double seconds);

/// For a run whose time was up. If the plan was still holding a context back, the others may only
/// have been waiting for that one. The run then counts as unfinished, and not as a failure.
void discount_hang_during_hold(Run& run);

} // namespace baton
