#pragma once

#include "model/clocks.h"

#include <span>

namespace baton {

/// Bytes that every record of the run covers either wholly or not at all, so that a megabyte costs
/// no more than a word unless other records cut it up. Cells are numbered in address order.
using Cell = uint32_t;

/// A stretch of one strand in which it starts and joins no thread.
using Phase = uint32_t;

/// A record that uses, synchronises through or allocates the cells from `first` up to `end`.
struct Touch {
    RecordIndex record;
    Phase phase;
    Cell first;
    Cell end;
};

/// The memory of a run in which contexts can meet. Most memory is left out, and needs neither
/// symbols nor a history: what one context alone uses, what is only read, and what passes from one
/// context to the next as threads are started and joined.
class SharedMemory {
public:
    /// With `keep_all`, none is left out. That is for asking where code that has run in one thread
    /// would meet if it ran in two.
    explicit SharedMemory(const Run& run, bool keep_all = false);

    size_t cell_count() const { return cell_count_; }

    /// In the order of the trace.
    std::span<const Touch> touches() const { return touches_; }

    /// Whether program order, Spawn and Joined leave the two free to swap.
    bool are_concurrent(const Touch& one, const Touch& other) const {
        const bool in_order = one.record < other.record;
        const Touch& earlier = in_order ? one : other;
        const Touch& later = in_order ? other : one;
        return !precedes(earlier.record, earlier.phase, later.phase);
    }

private:
    friend class SharedMemoryBuilder;

    bool precedes(RecordIndex record, Phase its_phase, Phase later) const {
        const Strand strand = phases_[its_phase].owner();
        return strand == phases_[later].owner() || phases_[later].includes(strand, record);
    }

    /// Each phase's clock at its start.
    std::vector<Clock> phases_;
    std::vector<Touch> touches_;
    Cell cell_count_ = 0;
};

} // namespace baton
