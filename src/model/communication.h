#pragma once

#include "model/conflicts.h"

namespace baton {

/// What keeps two conflicting points apart, from the strongest to the weakest.
enum class Protection : uint8_t {
    /// They are operations on one lock, or on one object that contexts wait on.
    Synchronisation,
    CommonLock,
    Atomic,
    Unprotected,
};

/// A point that conflicts with one of another context, and a summary of its conflicts.
struct CommunicationPoint {
    RecordIndex point = no_record;
    ContextSet partners;
    /// The weakest among its conflicts.
    Protection protection = Protection::Synchronisation;
    /// The common lock, where that is the protection.
    uint64_t lock = 0;
    /// The latest point before it that it conflicts with, or no_record.
    RecordIndex predecessor = no_record;
};

/// In the order of the trace. Trace::communication() has those without housekeeping.
std::vector<CommunicationPoint> find_communication(const Trace& trace, Housekeeping housekeeping);

/// The points that communicate with this one, in the order of the trace.
std::vector<RecordIndex> find_partners(const Trace& trace, RecordIndex point);

} // namespace baton
