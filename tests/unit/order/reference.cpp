#include "reference.h"

#include <numeric>

namespace baton {
namespace {

bool is_access(const Record& record) {
    return record.is(RecordKind::Read, RecordKind::Write, RecordKind::Free);
}

bool is_atomic_write(const Record& record) {
    return record.is(RecordKind::Write) && record.is_flagged_atomic();
}

bool is_atomic_read(const Record& record) {
    return record.is_flagged_atomic() && (record.is(RecordKind::Read) || record.is_update());
}

} // namespace

Reference::Reference(const Run& run, Edges edges)
    : records_(run.records), before_(run.records.size()) {
    std::vector<size_t> current(run.context_count);
    std::iota(current.begin(), current.end(), 0);
    for (const Record& record : records_) {
        if (record.is(RecordKind::Spawn)) {
            current[index_of(record.other())] = run.context_count + threads_.size();
        }
        threads_.push_back(current[index_of(record.context())]);
        subjects_.push_back(current[index_of(record.other())]);
    }

    for (RecordIndex second = 0; second < records_.size(); ++second) {
        for (RecordIndex first = 0; first < second; ++first) {
            add_edges(first, second, edges);
        }
    }

    for (RecordIndex second = 0; second < records_.size(); ++second) {
        for (RecordIndex first = 0; first < second; ++first) {
            if (before_[second][first]) {
                before_[second] |= before_[first];
            }
        }
    }
}

void Reference::add_edges(RecordIndex first, RecordIndex second, Edges edges) {
    const bool starts =
        records_[first].is(RecordKind::Spawn) && subjects_[first] == threads_[second];
    const bool joins =
        records_[second].is(RecordKind::Joined) && subjects_[second] == threads_[first];
    if (threads_[first] == threads_[second] || starts || joins) {
        before_[second].set(first);
    }
    if (edges == Edges::SpawnAndJoin) {
        return;
    }

    if (releases_to(first, second)) {
        before_[second].set(first);
    }
    if (is_in_release_sequence(first, second)) {
        const RecordIndex release = with_fence(first, &Record::releases);
        const RecordIndex acquire = with_fence(second, &Record::acquires);
        if (release != no_record && acquire != no_record) {
            before_[acquire].set(release);
        }
    }
}

bool Reference::releases_to(RecordIndex first, RecordIndex second) const {
    const Record& one = records_[first];
    const Record& other = records_[second];
    const bool by_lock = one.is(RecordKind::Unlock) && other.is(RecordKind::Acquired) &&
                         !(one.is_shared() && other.is_shared());
    const bool by_order = one.is(RecordKind::Order) && other.is(RecordKind::Order) &&
                          one.releases() && other.acquires();

    return (by_lock || by_order) && one.address() == other.address() && one.address() != 0 &&
           !is_reallocated(one.address(), first, second);
}

bool Reference::is_in_release_sequence(RecordIndex write, RecordIndex read) const {
    if (!is_atomic_write(records_[write]) || !is_atomic_read(records_[read])) {
        return false;
    }

    for (uint64_t byte = records_[write].address(); records_[write].covers(byte); ++byte) {
        bool unbroken = records_[read].covers(byte) && !is_reallocated(byte, write, read);
        for (RecordIndex index = write + 1; unbroken && index < read; ++index) {
            const Record& record = records_[index];
            unbroken = !record.is(RecordKind::Write) || !record.covers(byte) || record.is_update();
        }
        if (unbroken) {
            return true;
        }
    }
    return false;
}

RecordIndex Reference::with_fence(RecordIndex index, Side flag) const {
    if ((records_[index].*flag)()) {
        return index;
    }

    const int step = flag == &Record::acquires ? 1 : -1;
    for (RecordIndex fence = index; fence < records_.size(); fence += step) {
        const Record& record = records_[fence];
        if (threads_[fence] == threads_[index] && record.is(RecordKind::Order) &&
            record.address() == 0 && (record.*flag)()) {
            return fence;
        }
    }
    return no_record;
}

bool Reference::is_reallocated(uint64_t byte, RecordIndex first, RecordIndex second) const {
    for (RecordIndex index = first + 1; index < second; ++index) {
        if (records_[index].is(RecordKind::Allocate) && records_[index].covers(byte)) {
            return true;
        }
    }
    return false;
}

bool Reference::is_overwritten(uint64_t byte, RecordIndex first, RecordIndex second) const {
    for (RecordIndex index = first + 1; index < second; ++index) {
        const Record& record = records_[index];
        if (is_access(record) && !record.is(RecordKind::Read) && !record.is_flagged_atomic() &&
            record.covers(byte)) {
            return true;
        }
    }
    return false;
}

bool Reference::conflict(RecordIndex first, RecordIndex second) const {
    const Record& one = records_[first];
    const Record& other = records_[second];
    if (first >= second || before_[second][first] || !is_access(one) || !is_access(other) ||
        (one.is(RecordKind::Read) && other.is(RecordKind::Read))) {
        return false;
    }

    for (uint64_t byte = std::max(one.address(), other.address());
         one.covers(byte) && other.covers(byte); ++byte) {
        if (!is_reallocated(byte, first, second)) {
            return true;
        }
    }
    return false;
}

bool Reference::race(RecordIndex first, RecordIndex second) const {
    return conflict(first, second) &&
           !(records_[first].is_flagged_atomic() && records_[second].is_flagged_atomic());
}

bool Reference::race_directly(RecordIndex first, RecordIndex second) const {
    if (!race(first, second)) {
        return false;
    }

    const Record& one = records_[first];
    const Record& other = records_[second];
    for (uint64_t byte = std::max(one.address(), other.address());
         one.covers(byte) && other.covers(byte); ++byte) {
        if (!is_reallocated(byte, first, second) && !is_overwritten(byte, first, second)) {
            return true;
        }
    }
    return false;
}

} // namespace baton
