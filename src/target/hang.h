#pragma once

#include "model/trace.h"

namespace baton {

/// The failure for a run that was stopped after `seconds`: where each unfinished context was.
Failure describe_hang(const Trace& trace, double seconds);

} // namespace baton
