#include "model/happens_before.h"

#include <algorithm>

namespace baton {

HappensBefore::HappensBefore(const Run& run, const SharedMemory& memory)
    : clocks_(run.context_count), fences_(run.context_count),
      channels_by_cell_(memory.cell_count(), no_channels), reorderings_(reorderings_in(run)) {
    for (Fences& fences : fences_) {
        fences.thread = thread_count_++;
    }
}

HappensBefore::Channels& HappensBefore::channels_of(Cell cell) {
    uint32_t& number = channels_by_cell_[cell];
    if (number == no_channels) {
        number = static_cast<uint32_t>(channels_.size());
        channels_.emplace_back();
    }
    return channels_[number];
}

void HappensBefore::acquire(Channel& channel, ContextId context) {
    Clock& clock = clocks_.of(context);
    if (channel.acquired_by != clock.owner()) {
        clock.acquire(channel.clock);
        channel.acquired_by = clock.owner();
    }
}

void HappensBefore::observe(Channel& channel, ContextId context) {
    Fences& fences = fences_[index_of(context)];
    if (channel.observed_by != fences.thread) {
        fences.observed.merge(channel.clock);
        channel.observed_by = fences.thread;
    }
}

/// A thread learns nothing from its own release.
void HappensBefore::release(Channel& channel, ContextId context, const Clock& clock) {
    channel.clock.merge(clock);
    if (channel.acquired_by != clocks_.of(context).owner()) {
        channel.acquired_by = no_strand;
    }
    if (channel.observed_by != fences_[index_of(context)].thread) {
        channel.observed_by = no_thread;
    }
}

/// The value that the access reads or replaces.
HappensBefore::Channel& HappensBefore::value_at(const Touch& touch, Cell cell) {
    const auto own = std::ranges::find(reorderings_, touch.record, &Reordering::access);
    return own == reorderings_.end() ? channels_of(cell).value : replaced_[{own->store, cell}];
}

void HappensBefore::add_fence(ContextId context, bool acquires, bool releases) {
    Clock& clock = clocks_.of(context);
    Fences& fences = fences_[index_of(context)];

    if (acquires) {
        clock.acquire(fences.observed);
        fences.observed = {};
    }
    if (releases) {
        fences.released = clock;
    }
}

/// An atomic read also takes what an Order has released: the guard of a static local is set by
/// a call, but tested inline.
void HappensBefore::add_atomic_read(const Touch& touch, const Record& record) {
    for (Cell cell = touch.first; cell < touch.end; ++cell) {
        if (channels_by_cell_[cell] == no_channels) {
            continue;
        }

        Channels& channels = channels_of(cell);
        if (record.acquires()) {
            acquire(value_at(touch, cell), record.context());
            acquire(channels.order, record.context());
        } else {
            observe(value_at(touch, cell), record.context());
            observe(channels.order, record.context());
        }
    }
}

void HappensBefore::add_atomic_write(const Touch& touch, const Record& record) {
    const ContextId context = record.context();
    const Clock& clock =
        record.releases() ? clocks_.of(context) : fences_[index_of(record.context())].released;
    const bool is_missed = std::ranges::count(reorderings_, touch.record, &Reordering::store) > 0;

    for (Cell cell = touch.first; cell < touch.end; ++cell) {
        Channel& channel = value_at(touch, cell);
        if (is_missed) {
            replaced_[{touch.record, cell}] = channel;
        }

        if (record.is_update()) {
            release(channel, context, clock);
        } else {
            channel.clock = clock;
            channel.acquired_by = no_strand;
            channel.observed_by = no_thread;
        }
    }
}

void HappensBefore::add_order(Channels& channels, ContextId context, bool acquires, bool releases) {
    if (acquires) {
        acquire(channels.order, context);
        acquire(channels.value, context);
    }
    if (releases) {
        release(channels.order, context, clocks_.of(context));
    }
}

void HappensBefore::add_touch_of_kernel(const Touch& touch, const Record& record) {
    add_order(channels_of(touch.first), record.context(), true, true);
}

void HappensBefore::add_plain_access(const Touch& touch, const Record& record) {
    const ContextId context = record.context();
    const bool writes = record.is(RecordKind::Write);

    for (Cell cell = touch.first; cell < touch.end; ++cell) {
        Channels& channels = channels_of(cell);
        add_order(channels, context, true, false);
        if (writes) {
            acquire(channels.readers, context);
        }
    }
    for (Cell cell = touch.first; cell < touch.end; ++cell) {
        Channels& channels = channels_of(cell);
        release(writes ? channels.order : channels.readers, context, clocks_.of(context));
    }
}

void HappensBefore::continue_release(const Touch& touch, ContextId context, const Clock& released) {
    for (Cell cell = touch.first; cell < touch.end; ++cell) {
        release(value_at(touch, cell), context, released);
    }
}

void HappensBefore::add_waking(RecordIndex index, const Record& woken) {
    Clock& clock = clocks_.of(woken.other());
    clock.advance(index);
    clock.acquire(clocks_.of(woken.context()));
}

void HappensBefore::add_lock_operation(Channels& channels, const Record& record) {
    const ContextId context = record.context();
    const bool shared = record.is_shared();
    if (record.is(RecordKind::Unlock)) {
        release(shared ? channels.readers : channels.writers, context, clocks_.of(context));
        return;
    }

    acquire(channels.writers, context);
    if (!shared) {
        acquire(channels.readers, context);
    }
}

void HappensBefore::add_touch(const Touch& touch, const Record& record) {
    if (record.is(RecordKind::Allocate)) {
        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            if (channels_by_cell_[cell] != no_channels) {
                channels_of(cell) = {};
            }
        }
    } else if (record.is(RecordKind::Acquired, RecordKind::Unlock)) {
        add_lock_operation(channels_of(touch.first), record);
    } else if (record.is(RecordKind::Order)) {
        add_order(channels_of(touch.first), record.context(), record.acquires(), record.releases());
    } else if (record.is_flagged_atomic() && !record.is_inside_lock()) {
        if (record.is(RecordKind::Read) || record.is_update()) {
            add_atomic_read(touch, record);
        }
        if (record.stores()) {
            add_atomic_write(touch, record);
        }
    } else if (record.is(RecordKind::Write) && !record.is_inside_lock()) {
        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            if (channels_by_cell_[cell] != no_channels) {
                channels_of(cell).value = {};
            }
        }
    }
}

} // namespace baton
