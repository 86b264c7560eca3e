#pragma once

#include "model/trace.h"

namespace baton {

/// Whether x86 allows what the run did, if the compiler keeps each thread's accesses in order. It
/// lets only a load pass a store of its own thread, and has all others see a store at once.
bool obeys_total_store_order(const Trace& trace);

} // namespace baton
