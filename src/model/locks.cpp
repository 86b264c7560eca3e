#include "model/locks.h"

#include <algorithm>

namespace baton {
namespace {

/// acquire() copies the locks that are held, so it stops at this many. The runtime tracks fewer,
/// and counts the rest as a loss.
constexpr uint32_t most_locks = 64;

} // namespace

const HeldLock* find_lock(HeldLocks held, uint64_t address) {
    const auto found = std::ranges::find(held.rbegin(), held.rend(), address, &HeldLock::address);
    return found == held.rend() ? nullptr : &*found;
}

const HeldLock* common_lock(HeldLocks one, HeldLocks other) {
    for (const HeldLock& first : one) {
        for (const HeldLock& second : other) {
            if (first.address == second.address && !(first.shared && second.shared)) {
                return &first;
            }
        }
    }
    return nullptr;
}

Locks::Locks(const Run& run) : changes_by_context_(run.context_count, {Change{}}) {
    // The lock calls of each context that have not returned: one can lie within another.
    std::vector<std::vector<HeldLock>> calls(run.context_count);

    for (RecordIndex index = 0; index < run.records.size(); ++index) {
        const Record& record = run.records[index];
        std::vector<HeldLock>& asked = calls[index_of(record.context())];

        if (record.is(RecordKind::Lock)) {
            if (!record.is_inside_lock()) {
                asked.clear();
            }
            asked.push_back({record.address(), index});
        } else if (record.is(RecordKind::Acquired)) {
            if (const HeldLock* lock = find_lock(asked, record.address())) {
                acquire(record.context(), index, {lock->address, lock->call, record.is_shared()});
            }
        } else if (record.is(RecordKind::Unlock)) {
            // A semaphore may be released by another context than took it.
            bool released = release(record.context(), index, record.address());
            for (size_t other = 0; !released && other < run.context_count; ++other) {
                released = release(context_at(other), index, record.address());
            }
        }
    }
}

void Locks::acquire(ContextId context, RecordIndex record, HeldLock lock) {
    std::vector<Change>& changes = changes_by_context_[index_of(context)];
    const Change before = changes.back();
    if (before.size == most_locks) {
        return;
    }

    changes.push_back({record, static_cast<uint32_t>(held_.size()), before.size + 1});
    for (uint32_t place = 0; place < before.size; ++place) {
        held_.push_back(held_[before.first + place]);
    }
    held_.push_back(lock);
}

bool Locks::release(ContextId context, RecordIndex record, uint64_t address) {
    std::vector<Change>& changes = changes_by_context_[index_of(context)];
    const Change before = changes.back();
    const HeldLock* lock = find_lock(std::span(held_).subspan(before.first, before.size), address);
    if (lock == nullptr) {
        return false;
    }

    // Mostly it is the innermost, and the others can stay where they are.
    const auto released = static_cast<uint32_t>(lock - held_.data());
    const bool is_innermost = released + 1 == before.first + before.size;
    changes.push_back({record, is_innermost ? before.first : static_cast<uint32_t>(held_.size()),
                       before.size - 1});
    for (uint32_t place = before.first; !is_innermost && place < before.first + before.size;
         ++place) {
        if (place != released) {
            held_.push_back(held_[place]);
        }
    }
    return true;
}

HeldLocks Locks::held_by(ContextId context, RecordIndex record) const {
    const std::vector<Change>& changes = changes_by_context_[index_of(context)];
    const Change& change = *std::prev(
        std::ranges::lower_bound(changes.begin() + 1, changes.end(), record, {}, &Change::record));
    return std::span(held_).subspan(change.first, change.size);
}

const HeldLock* Locks::holder_of(uint64_t address, ContextId waiter, RecordIndex record) const {
    const HeldLock* latest = nullptr;
    for (size_t context = 0; context < changes_by_context_.size(); ++context) {
        const HeldLock* lock = find_lock(held_by(context_at(context), record), address);
        if (lock != nullptr && context_at(context) != waiter &&
            (latest == nullptr || lock->call > latest->call)) {
            latest = lock;
        }
    }
    return latest != nullptr ? latest : find_lock(held_by(waiter, record), address);
}

} // namespace baton
