#include "model/lock_sets.h"

#include <algorithm>

namespace baton {
namespace {

/// Above what the runtime tracks, which counts the rest as lost. Each set holds a copy of its
/// locks.
constexpr size_t most_locks = 64;

} // namespace

LockSets::LockSets(size_t context_count) : sets_(1), current_(context_count) {}

LockSets::Id LockSets::with(Id set, Held lock) {
    const auto number = static_cast<uint32_t>(set);
    if (sets_[number].size == most_locks) {
        return set;
    }

    const uint32_t larger = 1 + numbers_.number_of(lock.address, 2 * number + lock.shared);

    if (larger == sets_.size()) {
        const Set smaller = sets_[number];
        sets_.push_back({set, smaller.size + 1, held_.size()});
        for (size_t place = 0; place < smaller.size; ++place) {
            held_.push_back(held_[smaller.first + place]);
        }
        held_.push_back(lock);
    }
    return Id{larger};
}

bool LockSets::release(size_t context, uint64_t address) {
    const Id before = current_[context];
    const std::span<const Held> held = locks(before);
    const size_t released = std::ranges::find(held, address, &Held::address) - held.begin();
    if (released == held.size()) {
        return false;
    }

    Id rest = before;
    for (size_t place = released; place < held.size(); ++place) {
        rest = sets_[static_cast<size_t>(rest)].without_last;
    }
    for (size_t place = released + 1; place < held.size(); ++place) {
        rest = with(rest, locks(before)[place]);
    }
    current_[context] = rest;
    return true;
}

void LockSets::add_unlock(const Record& record) {
    // A semaphore may be released by another context than took it.
    bool released = release(record.context, record.address);
    for (size_t context = 0; !released && context < current_.size(); ++context) {
        released = release(context, record.address);
    }
}

uint64_t LockSets::common_lock(Id one, Id other) const {
    for (const Held& first : locks(one)) {
        for (const Held& second : locks(other)) {
            if (first.address == second.address && !(first.shared && second.shared)) {
                return first.address;
            }
        }
    }
    return 0;
}

} // namespace baton
