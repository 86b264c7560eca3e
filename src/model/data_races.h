#pragma once

#include "model/trace.h"

#include <set>

namespace baton {

/// Overlapping accesses of two contexts to one object that nothing orders. At least one writes or
/// frees, and at least one is not atomic. `first` is the one that was made first.
struct DataRace {
    RecordIndex first = no_record;
    RecordIndex second = no_record;

    bool operator==(const DataRace&) const = default;
};

/// The instructions of a race, the lower first, so that both of its orders have the same.
using InstructionPair = std::pair<uint64_t, uint64_t>;
InstructionPair instructions_of(const Trace& trace, const DataRace& race);

/// The Failure::kind of a data race.
constexpr std::string_view data_race_kind = "data-race";

struct FoundRaces {
    std::vector<DataRace> races;
    /// Source files without which some accesses could not be judged.
    std::set<std::string> missing_files;
};

/// Whether all that orders the contexts is in the trace. Code without hooks may order them by plain
/// accesses, which on x86-64 acquire and release.
bool shows_all_order(const Trace& trace);

/// Such a trace gives those of find_unordered_accesses(). Any other gives the races that it has
/// witnessed: see model/watchpoints.h.
FoundRaces find_data_races(const Trace& trace);

/// More than anybody reads.
constexpr size_t max_data_races = 256;

/// The races by happens-before, one for each pair of instructions, in their order. As in FastTrack
/// (Flanagan and Freund, PLDI 2009), a plain write or a free stands in for all that went before it
/// in its bytes: every byte with a race has one listed, but not every pair that races on it.
std::vector<DataRace> find_unordered_accesses(const Trace& trace);

/// For each instruction, one atomic that is weaker than seq_cst and conflicts with what another
/// thread does. In the order of the trace.
std::vector<RecordIndex> find_weak_communication(const Trace& trace);

} // namespace baton
