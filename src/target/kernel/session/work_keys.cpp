#include "target/kernel/session/work_keys.h"

#include <algorithm>
#include <numeric>

namespace baton {
namespace {

bool names_a_context(const baton_record& record) {
    return record.kind == BATON_HAND_OVER || record.kind == BATON_WOKEN ||
           record.kind == BATON_JOINED ||
           (record.kind >= BATON_QUEUED && record.kind <= BATON_DECISION);
}

void renumber(Run& run, const WorkKeys::Ids& ids) {
    for (Record& renumbered : run.records) {
        baton_record& record = renumbered.raw();
        record.context = ids[record.context];
        if (names_a_context(record) && record.value < ids.size()) {
            record.value = ids[record.value];
        }
    }
}

} // namespace

size_t WorkKeys::write(baton_mailbox& mailbox) const {
    const std::scoped_lock lock(mutex_);
    mailbox.key_count = static_cast<uint32_t>(keys_.size());
    std::ranges::copy(keys_, mailbox.keys);
    return keys_.size();
}

void WorkKeys::forget() {
    const std::scoped_lock lock(mutex_);
    keys_.clear();
}

WorkKeys::Ids WorkKeys::learn(Run& run, size_t known) {
    const std::scoped_lock lock(mutex_);
    const size_t threads = run.context_count;
    Ids ids;
    std::iota(ids.begin(), ids.end(), 0);

    std::vector<bool> is_taken(BATON_MAX_CONTEXTS);
    size_t next = threads + known;
    for (const Record& record : run.records) {
        if (!record.is(RecordKind::Queued) || record.raw().value != next ||
            next >= BATON_MAX_KERNEL_CONTEXTS) {
            continue;
        }

        size_t place = known;
        while (place < keys_.size() && (keys_[place] != record.raw().point || is_taken[place])) {
            ++place;
        }
        if (place == keys_.size() && threads + place < BATON_MAX_KERNEL_CONTEXTS) {
            keys_.push_back(record.raw().point);
        }
        is_taken[place] = true;
        ids[next++] = static_cast<uint8_t>(threads + place);
    }

    if (std::ranges::adjacent_find(ids, [](int one, int other) { return other != one + 1; }) !=
        ids.end()) {
        renumber(run, ids);
    }
    run.deferred_count = keys_.size();
    run.context_count += keys_.size();
    return ids;
}

} // namespace baton
