// The conflict index: what each context does to each piece of memory, and which of that conflicts.
// The search, the diagrams and the fuzzer all go by it.
//
// Memory is cut into *cells*, which no access covers only in part. A *place* is a cell of one
// object, so a cell becomes a new place with each allocation. Two *events* conflict if they have a
// place in common, in_conflict() holds for them, and nothing but the schedule orders them.

#pragma once

#include "model/shared_memory.h"
#include "model/trace.h"

namespace baton {

using EventIndex = uint32_t;
constexpr EventIndex no_event = UINT32_MAX;

/// Something that a context does to memory in which contexts can meet.
struct Event {
    enum class Kind : uint8_t {
        Read,
        Write,
        Free,
        /// The call that asks for a lock, the moment at which it has it, and the release.
        Attempt,
        Acquire,
        Release,
        /// What a lock operation does inside.
        Inner,
    };

    RecordIndex record;
    /// Its bytes. For an Acquire, those of the Attempt.
    const Touch* touch;
    Kind kind;
    ContextId context;
    /// Of a lock that others can hold too.
    bool shared = false;
    /// Whether it is in the third or a later iteration of a spin loop. The first two stand for it,
    /// so it has no part in a Visitor and does not count as contested.
    bool repeats = false;
    /// Whether it conflicts with any event.
    bool contested = false;
    /// The context's last event on its first cell, and for a Release the Acquire.
    EventIndex previous = no_event;
    EventIndex acquire = no_event;

    bool is_on_lock() const { return kind >= Kind::Attempt && kind <= Kind::Release; }
    bool only_reads() const { return kind == Kind::Read || shared; }
};

/// Whether the order of two events on one place can make a difference.
inline bool in_conflict(const Event& one, const Event& other) {
    if (one.kind == Event::Kind::Inner || other.kind == Event::Kind::Inner) {
        return one.kind == Event::Kind::Free || other.kind == Event::Kind::Free;
    }
    return !one.only_reads() || !other.only_reads();
}

enum class Housekeeping : uint8_t {
    Hide,
    Show,
};

/// The events of a run, by place.
class ConflictIndex {
public:
    /// A summary of what one context does to one place, between starting or joining threads.
    struct Visitor {
        struct Span {
            EventIndex first = no_event;
            EventIndex last = no_event;
        };

        const Touch* touch;
        ContextId context;
        Span reads;
        /// Lock operations and frees too.
        Span writes;
        EventIndex inner = no_event;
        EventIndex free = no_event;
        uint32_t write_count = 0;
    };

    /// Trace::conflicts() is the usual one, which has the shared memory and hides housekeeping.
    ConflictIndex(const Trace& trace, const SharedMemory& memory,
                  Housekeeping housekeeping = Housekeeping::Hide);

    /// In the order of the trace.
    std::span<const Event> all() const { return events_; }
    const Event& operator[](EventIndex index) const { return events_[index]; }

    /// The first event at or after the record, or the number of events.
    EventIndex first_from(RecordIndex record) const;

    std::span<const uint32_t> places_of(EventIndex event) const;
    size_t place_count() const { return places_.size(); }
    std::span<const Visitor> visitors_of(uint32_t place) const { return places_[place].visitors; }
    std::span<const EventIndex> events_at(uint32_t place) const;

    /// The record that made the place's object, or no_record if that was before the trace.
    RecordIndex allocation_of(uint32_t place) const { return places_[place].allocation; }

    /// Whether the two are of different contexts, and starting and joining threads leaves them free
    /// to come in either order. `other` is an Event or a Visitor.
    bool are_concurrent(const Event& event, const auto& other) const {
        return event.context != other.context && memory_.are_concurrent(*event.touch, *other.touch);
    }

private:
    friend class ConflictIndexBuilder;

    struct Place {
        RecordIndex allocation;
        std::vector<Visitor> visitors;
    };

    const SharedMemory& memory_;
    std::vector<Event> events_;
    std::vector<Place> places_;

    /// Two lists of lists. Each has the items in a row, and where each list begins or the last
    /// ends. The second is made on first use, as a search does not need it.
    std::vector<uint32_t> event_places_;
    std::vector<uint32_t> event_starts_ = {0};
    mutable std::vector<EventIndex> place_events_;
    mutable std::vector<uint32_t> place_starts_;
};

} // namespace baton
