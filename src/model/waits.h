#pragma once

#include "model/trace.h"

namespace baton {

/// One time that a context could not go on.
struct Wait {
    /// Its BATON_BLOCK, or its hand-over where the trace has no such points.
    RecordIndex start = no_record;
    /// The lock, wait or read that led to it, or no_record.
    RecordIndex call = no_record;
    /// The call that took the lock, if the wait is for one that some context holds. For a bit lock
    /// it is known only if the wait never ended.
    RecordIndex holder = no_record;
    /// Its BATON_WOKEN, and the notify that caused that.
    RecordIndex woken = no_record;
    RecordIndex notify = no_record;
    /// The context's next point, or no_record if it never went on.
    RecordIndex resumed = no_record;
};

/// In the order of the trace.
std::vector<Wait> find_waits(const Trace& trace);

/// The wait that starts at this record, or null.
const Wait* wait_at(const std::vector<Wait>& waits, RecordIndex start);

} // namespace baton
