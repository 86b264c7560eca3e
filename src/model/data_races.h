#pragma once

#include "model/trace.h"

namespace baton {

/// Overlapping accesses of two threads to one object that happens-before does not order. At least
/// one writes or frees, and at least one is not atomic. `first` is the earlier in the trace.
struct DataRace {
    RecordIndex first = no_record;
    RecordIndex second = no_record;

    bool operator==(const DataRace&) const = default;
};

/// More than anybody reads.
constexpr size_t max_data_races = 256;

/// One for each pair of instructions, in the order in which they came about. As in FastTrack
/// (Flanagan and Freund, PLDI 2009), a plain write or a free stands in for all that went before it
/// in its bytes: every byte with a race has one listed, but not every pair that races on it.
std::vector<DataRace> find_data_races(const Trace& trace);

/// For each instruction, one atomic that is weaker than seq_cst and conflicts with what another
/// thread does. In the order of the trace.
std::vector<RecordIndex> find_weak_communication(const Trace& trace);

} // namespace baton
