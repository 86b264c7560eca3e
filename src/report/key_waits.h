#pragma once

#include "model/waits.h"

#include <set>

namespace baton {

/// The waits that kept a run from ending, without those of contexts that only join, tick or idle.
std::vector<Wait> final_waits(const Trace& trace);

/// Adds a wait and what explains it: who holds the lock, or what ended it.
void add_wait(const Wait& wait, std::set<RecordIndex>& chosen);

/// Adds a wait that never ended, with the notifies that came too early or woke another.
void add_final_wait(const Trace& trace, const Wait& wait, std::set<RecordIndex>& chosen);

/// Adds, for each context that has a chosen record, the wait that it came out of before them.
void add_earlier_waits(const Trace& trace, std::set<RecordIndex>& chosen);

} // namespace baton
