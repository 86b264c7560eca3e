#pragma once

#include "model/trace.h"

#include <set>

namespace baton {

/// The few records that tell the story of a run.
struct KeyRecords {
    /// The communication next to each preemption and before the failure, and the waits and wake-ups
    /// that had a part.
    std::set<RecordIndex> records;
    /// The access that is itself the fault, if one is.
    RecordIndex faulty_access = no_record;
    /// The record after which the failure showed, or no_record if that was after the trace.
    RecordIndex failure_after = no_record;
    size_t omitted_preemptions = 0;
};

KeyRecords key_records(const Trace& trace);

/// Whether the failure is that the run could not end.
bool is_stall(const Run& run);

} // namespace baton
