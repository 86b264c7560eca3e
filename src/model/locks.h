#pragma once

#include "model/run.h"

#include <span>

namespace baton {

struct HeldLock {
    uint64_t address;
    /// The point that asked for it.
    RecordIndex call;
    /// Whether it is held for reading, so that others can hold it too.
    bool shared;
};

/// In the order in which they were taken.
using HeldLocks = std::span<const HeldLock>;

/// The lock with this address among them, or null.
const HeldLock* find_lock(HeldLocks held, uint64_t address);

/// The outermost lock of `one` that keeps its holder apart from that of `other`, or null.
const HeldLock* common_lock(HeldLocks one, HeldLocks other);

/// Which locks each context holds at each place in a run.
class Locks {
public:
    explicit Locks(const Run& run);

    /// What the context holds just before the record.
    HeldLocks held_by(ContextId context, RecordIndex record) const;

    /// Who keeps the lock from a context just before the record, or null. Of several readers that
    /// is the latest, and the context itself only if it is alone.
    const HeldLock* holder_of(uint64_t address, ContextId waiter, RecordIndex record) const;

private:
    /// What a context holds after a record, as a part of `held_`.
    struct Change {
        RecordIndex record;
        uint32_t first;
        uint32_t size;
    };

    void acquire(ContextId context, RecordIndex record, HeldLock lock);
    bool release(ContextId context, RecordIndex record, uint64_t address);

    std::vector<std::vector<Change>> changes_by_context_;
    std::vector<HeldLock> held_;
};

} // namespace baton
