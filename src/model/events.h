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
        /// What a lock operation does inside. It conflicts only with a free.
        Inner,
    };

    RecordIndex record;
    /// Its bytes. For an Acquire, those of the Attempt.
    const Touch* touch;
    Kind kind;
    uint8_t context;
    /// Of a lock that others can hold too.
    bool shared = false;
    /// Whether it conflicts with an event that starting and joining contexts leaves unordered.
    bool contested = false;
    /// The context's last event on its first cell, and for a Release the Acquire.
    EventIndex previous = no_event;
    EventIndex acquire = no_event;
    /// For Events::locks_of().
    uint32_t held = 0;

    bool is_on_lock() const { return kind >= Kind::Attempt && kind <= Kind::Release; }
    bool only_reads() const { return kind == Kind::Read || shared; }
};

/// The events of a run, without housekeeping and without the later laps of spin loops.
class Events {
public:
    /// What one phase of one context does to one cell of one object.
    struct Visitor {
        struct Span {
            EventIndex first = no_event;
            EventIndex last = no_event;
        };

        const Touch* touch;
        uint8_t context;
        Span reads;
        /// Lock operations and frees too.
        Span writes;
        EventIndex inner = no_event;
        EventIndex free = no_event;
        uint32_t write_count = 0;
    };

    struct Held {
        uint64_t address;
        /// The BATON_LOCK.
        RecordIndex call;
        bool shared;
    };

    explicit Events(const Trace& trace);

    const SharedMemory& memory() const { return memory_; }
    std::span<const Event> all() const { return events_; }
    const Event& operator[](EventIndex index) const { return events_[index]; }

    /// A place is a cell of one object, so a cell has a new one after each allocation. These are
    /// the places of an event, one for each of its cells.
    std::span<const uint32_t> places_of(EventIndex event) const;
    size_t place_count() const { return visitors_.size(); }
    std::span<const Visitor> visitors_of(uint32_t place) const { return visitors_[place]; }

    /// The locks that the context holds at the event, the outermost first.
    std::span<const Held> locks_of(const Event& event) const { return lock_lists_[event.held]; }

    /// The outermost lock of `one` that keeps it apart from `other`, or null.
    const Held* common_lock(const Event& one, const Event& other) const;

    /// Whether the visitor is another context's, and free to come before or after the event.
    bool contends_with(const Event& event, const Visitor& visitor) const;

private:
    friend class EventsBuilder;

    SharedMemory memory_;
    std::vector<Event> events_;
    std::vector<std::vector<Visitor>> visitors_;
    std::vector<uint32_t> places_;
    /// Where each event's begin in `places_`, and the end of the last.
    std::vector<uint32_t> first_places_;
    std::vector<std::vector<Held>> lock_lists_;
};

} // namespace baton
