#pragma once

#include "model/run.h"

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
std::vector<DataRace> find_data_races(const Run& run);

/// For each instruction, one BATON_WEAK atomic that conflicts with an access of another thread,
/// unless starting and joining threads orders the two. In the order of the trace.
std::vector<RecordIndex> find_weak_communication(const Run& run);

} // namespace baton
