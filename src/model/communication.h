#pragma once

#include "model/trace.h"

#include <bitset>

namespace baton {

/// What keeps two conflicting points apart, from the strongest to the weakest.
enum class Protection : uint8_t {
    /// They are operations on one lock, or on one object that contexts wait on.
    Synchronisation,
    CommonLock,
    Atomic,
    Unprotected,
};

/// A point that conflicts with one of another context: their bytes overlap, they are in the same
/// object, at least one writes or frees, and starting and joining threads does not order them.
struct CommunicationPoint {
    RecordIndex point = no_record;
    std::bitset<BATON_MAX_CONTEXTS> partners;
    /// The weakest among its conflicts.
    Protection protection = Protection::Synchronisation;
    /// The common lock, where that is the protection.
    uint64_t lock = 0;
    /// The latest point before it that it conflicts with, or no_record.
    RecordIndex predecessor = no_record;
    bool housekeeping = false;
};

enum class Housekeeping : uint8_t {
    Hide,
    Show,
};

/// In the order of the trace.
std::vector<CommunicationPoint> find_communication(const Trace& trace,
                                                   Housekeeping housekeeping = Housekeeping::Hide);

class SharedMemory;

/// Those of the communication points that conflict with this one, in the order of the trace.
std::vector<RecordIndex> find_conflicts(const Trace& trace, const SharedMemory& memory,
                                        std::span<const CommunicationPoint> points,
                                        RecordIndex point);

} // namespace baton
