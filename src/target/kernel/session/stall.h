#pragma once

#include "model/trace.h"
#include "runtime/linux/mailbox.h"

namespace baton {

/// The deadlock that the run has ended in: who waits for whom, with the stack of each.
Failure describe_stall(const Trace& trace, const baton_findings& findings);

/// Whether the trace ends in a cycle of waits. The runtime misses one that has a bit lock in it.
bool ends_in_cycle(const Trace& trace);

} // namespace baton
