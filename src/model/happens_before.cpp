#include "model/happens_before.h"

namespace baton {

HappensBefore::HappensBefore(const Run& run, const SharedMemory& memory)
    : clocks_(run.context_count), fences_(run.context_count),
      channels_by_cell_(memory.cell_count(), no_channels) {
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

void HappensBefore::add_fence(const Record& record) {
    Clock& clock = clocks_.of(context_of(record));
    Fences& fences = fences_[record.context];

    if (has_flag(record, BATON_ACQUIRES)) {
        clock.acquire(fences.observed);
        fences.observed = {};
    }
    if (has_flag(record, BATON_RELEASES)) {
        fences.released = clock;
    }
}

/// An atomic read also takes what a BATON_ORDER has released: the guard of a static local is set by
/// a call, but tested inline.
void HappensBefore::add_atomic_read(const Touch& touch, const Record& record) {
    for (Cell cell = touch.first; cell < touch.end; ++cell) {
        if (channels_by_cell_[cell] == no_channels) {
            continue;
        }

        Channels& channels = channels_of(cell);
        if (has_flag(record, BATON_ACQUIRES)) {
            acquire(channels.value, context_of(record));
            acquire(channels.order, context_of(record));
        } else {
            observe(channels.value, context_of(record));
            observe(channels.order, context_of(record));
        }
    }
}

void HappensBefore::add_atomic_write(const Touch& touch, const Record& record) {
    const ContextId context = context_of(record);
    const Clock& clock =
        has_flag(record, BATON_RELEASES) ? clocks_.of(context) : fences_[record.context].released;

    for (Cell cell = touch.first; cell < touch.end; ++cell) {
        Channel& channel = channels_of(cell).value;
        if (has_flag(record, BATON_UPDATE)) {
            release(channel, context, clock);
        } else {
            channel.clock = clock;
            channel.acquired_by = no_strand;
            channel.observed_by = no_thread;
        }
    }
}

void HappensBefore::add_order(Channels& channels, const Record& record) {
    const ContextId context = context_of(record);
    if (has_flag(record, BATON_ACQUIRES)) {
        acquire(channels.order, context);
        acquire(channels.value, context);
    }
    if (has_flag(record, BATON_RELEASES)) {
        release(channels.order, context, clocks_.of(context));
    }
}

void HappensBefore::add_lock_operation(Channels& channels, const Record& record) {
    const ContextId context = context_of(record);
    const bool shared = has_flag(record, BATON_SHARED);
    if (record.kind == BATON_UNLOCK) {
        release(shared ? channels.readers : channels.writers, context, clocks_.of(context));
        return;
    }

    acquire(channels.writers, context);
    if (!shared) {
        acquire(channels.readers, context);
    }
}

void HappensBefore::add_touch(const Touch& touch, const Record& record) {
    if (record.kind == BATON_ALLOCATE) {
        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            if (channels_by_cell_[cell] != no_channels) {
                channels_of(cell) = {};
            }
        }
    } else if (record.kind == BATON_ACQUIRED || record.kind == BATON_UNLOCK) {
        add_lock_operation(channels_of(touch.first), record);
    } else if (record.kind == BATON_ORDER) {
        add_order(channels_of(touch.first), record);
    } else if (has_flag(record, BATON_ATOMIC) && !has_flag(record, BATON_INSIDE_LOCK)) {
        if (record.kind == BATON_READ || has_flag(record, BATON_UPDATE)) {
            add_atomic_read(touch, record);
        }
        if (record.kind == BATON_WRITE) {
            add_atomic_write(touch, record);
        }
    } else if (record.kind == BATON_WRITE && !has_flag(record, BATON_INSIDE_LOCK)) {
        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            if (channels_by_cell_[cell] != no_channels) {
                channels_of(cell).value = {};
            }
        }
    }
}

} // namespace baton
