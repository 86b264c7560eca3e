#pragma once

#include "model/shared_memory.h"

#include <map>

namespace baton {

/// Follows happens-before as C++20 defines it, record by record. An atomic read reads from the last
/// write in the trace, unless it is reordered.
class HappensBefore {
public:
    HappensBefore(const Run& run, const SharedMemory& memory);

    /// Every record comes here first.
    void add(RecordIndex index, const Record& record) {
        if (clocks_.add(index, record) && record.is(RecordKind::Spawn)) {
            fences_[index_of(record.other())] = {.thread = thread_count_++};
        } else if (record.is_fence()) {
            add_fence(record.context(), record.acquires(), record.releases());
        }
    }

    /// Then, if it touches shared memory, here.
    void add_touch(const Touch& touch, const Record& record);

    // These are for order that C++20 does not give, but the kernel, the processor or C does.

    /// In place of add_touch(): orders the record with each other one on its object.
    void add_touch_of_kernel(const Touch& touch, const Record& record);
    /// After add_touch() for a plain access: orders it after those that it conflicts with.
    void add_plain_access(const Touch& touch, const Record& record);
    void add_full_fence(ContextId context) { add_fence(context, true, true); }
    void add_waking(RecordIndex index, const Record& woken);
    /// After add_touch() for a store: has it pass on an earlier release of its thread's too.
    void continue_release(const Touch& touch, ContextId context, const Clock& released);

    const Clock& clock_of(ContextId context) { return clocks_.of(context); }

private:
    static constexpr uint32_t no_thread = UINT32_MAX;
    static constexpr uint32_t no_channels = UINT32_MAX;

    /// What has been released through something. Who has last taken all of it is
    /// remembered, so that a loop merges no vectors.
    struct Channel {
        Clock clock;
        Strand acquired_by = no_strand;
        uint32_t observed_by = no_thread;
    };

    struct Channels {
        /// The release sequences that the cell's value is part of.
        Channel value;
        Channel order;
        Channel writers;
        Channel readers;
    };

    struct Fences {
        /// A new thread may continue a strand, but not the fences of the thread before it.
        uint32_t thread = no_thread;
        /// The clock at the last release fence, which relaxed writes pass on.
        Clock released;
        /// What relaxed reads have seen, which the next acquire fence takes.
        Clock observed;
    };

    Channels& channels_of(Cell cell);
    void acquire(Channel& channel, ContextId context);
    void observe(Channel& channel, ContextId context);
    void release(Channel& channel, ContextId context, const Clock& clock);

    Channel& value_at(const Touch& touch, Cell cell);

    void add_fence(ContextId context, bool acquires, bool releases);
    void add_atomic_read(const Touch& touch, const Record& record);
    void add_atomic_write(const Touch& touch, const Record& record);
    void add_order(Channels& channels, ContextId context, bool acquires, bool releases);
    void add_lock_operation(Channels& channels, const Record& record);

    ContextClocks clocks_;
    std::vector<Fences> fences_;
    uint32_t thread_count_ = 0;
    std::vector<uint32_t> channels_by_cell_;
    std::vector<Channels> channels_;
    std::vector<Reordering> reorderings_;
    /// For each store that is missed, and each of its cells: the value that it has replaced.
    std::map<std::pair<RecordIndex, Cell>, Channel> replaced_;
};

} // namespace baton
