#pragma once

#include "model/numbering.h"
#include "model/run.h"

#include <span>

namespace baton {

/// Follows which locks each context holds, record by record. Equal sets have equal ids.
class LockSets {
public:
    enum class Id : uint32_t {
    };

    struct Held {
        uint64_t address;
        bool shared;

        auto operator<=>(const Held&) const = default;
    };

    explicit LockSets(size_t context_count);

    void add(const Record& record) {
        if (record.kind == BATON_ACQUIRED) {
            Id& set = current_[record.context];
            set = with(set, {record.address, has_flag(record, BATON_SHARED)});
        } else if (record.kind == BATON_UNLOCK) {
            add_unlock(record);
        }
    }

    /// What the context holds after the records added so far.
    Id held_by(ContextId context) const { return current_[index_of(context)]; }

    /// In the order in which they were taken. Valid until the next record is added.
    std::span<const Held> locks(Id set) const {
        const Set& found = sets_[static_cast<size_t>(set)];
        return std::span(held_).subspan(found.first, found.size);
    }

    /// A lock in both sets that keeps their holders apart, or 0.
    uint64_t common_lock(Id one, Id other) const;

private:
    struct Set {
        Id without_last;
        uint32_t size;
        size_t first;
    };

    Id with(Id set, Held lock);
    bool release(size_t context, uint64_t address);
    void add_unlock(const Record& record);

    /// Numbers every set but the empty one, by its last lock and the set of the others.
    Numbering numbers_;
    std::vector<Set> sets_;
    std::vector<Held> held_;
    std::vector<Id> current_;
};

} // namespace baton
