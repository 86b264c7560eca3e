#pragma once

#include "model/run.h"

#include <bitset>

namespace baton {

/// Happens-before straight from its definition: every edge, then the transitive closure.
class Reference {
public:
    static constexpr size_t max_records = 256;

    enum class Edges : uint8_t {
        SpawnAndJoin,
        All,
    };

    Reference(const Run& run, Edges edges);

    /// Whether the two accesses are unordered, one writes, and they share a byte of one object.
    bool conflict(RecordIndex first, RecordIndex second) const;

    bool race(RecordIndex first, RecordIndex second) const;

    /// Whether they race on a byte that no plain write comes to in between.
    bool race_directly(RecordIndex first, RecordIndex second) const;

private:
    bool is_reallocated(uint64_t byte, RecordIndex first, RecordIndex second) const;
    bool is_overwritten(uint64_t byte, RecordIndex first, RecordIndex second) const;
    bool is_in_release_sequence(RecordIndex write, RecordIndex read) const;
    bool releases_to(RecordIndex first, RecordIndex second) const;

    using Side = bool (Record::*)() const;

    /// The record itself if it has the flag, else its thread's nearest fence that has.
    RecordIndex with_fence(RecordIndex index, Side flag) const;

    void add_edges(RecordIndex first, RecordIndex second, Edges edges);

    const std::vector<Record>& records_;
    /// For each record, a number that is its thread's alone, and that of the thread in `value`.
    std::vector<size_t> threads_;
    std::vector<size_t> subjects_;
    std::vector<std::bitset<max_records>> before_;
};

} // namespace baton
