#include "model/events.h"

#include "model/numbering.h"
#include "runtime/core/hash.h"

#include <algorithm>

namespace baton {
namespace {

constexpr uint32_t no_place = UINT32_MAX;
constexpr unsigned most_laps = 2;

/// A place with more than this is taken to be contested, as finding out would take square time.
constexpr size_t most_visitors = 1024;

/// The points that only repeat an earlier one, in turns that end because the context spins.
std::vector<bool> find_later_laps(const Trace& trace) {
    std::vector<bool> repeats(trace.size());
    RecordIndex turn = 0;

    for (RecordIndex end = 0; end < trace.size(); ++end) {
        if (trace[end].kind != BATON_HAND_OVER) {
            continue;
        }

        if (trace[end].size == BATON_REASON_SPIN) {
            Numbering accesses;
            std::vector<unsigned> laps;
            for (RecordIndex index = turn; index < end; ++index) {
                const Record& record = trace[index];
                const uint32_t access = accesses.number_of(
                    baton_mix(baton_mix(record.pc, record.address), record.value), record.kind);
                laps.resize(accesses.size());
                repeats[index] = ++laps[access] > most_laps &&
                                 (record.kind == BATON_READ || record.kind == BATON_WRITE ||
                                  (record.kind == BATON_LOCK && has_flag(record, BATON_TRY)));
            }
        }
        turn = end + 1;
    }
    return repeats;
}

void extend(Events::Visitor::Span& span, EventIndex event) {
    span.first = std::min(span.first, event);
    span.last = event;
}

/// no_event is the largest number, and here it has to lose.
EventIndex later_of(EventIndex one, EventIndex other) {
    return std::max(one + 1, other + 1) - 1;
}

} // namespace

class EventsBuilder {
public:
    EventsBuilder(Events& events, const Trace& trace)
        : events_(events), trace_(trace), later_laps_(find_later_laps(trace)),
          contexts_(trace.run().context_count),
          place_of_cell_(events.memory_.cell_count(), no_place) {
        events_.lock_lists_.emplace_back();
        events_.first_places_.push_back(0);
    }

    void build() {
        RecordIndex next = 0;
        for (const Touch& touch : events_.memory_.touches()) {
            for (; next < touch.record; ++next) {
                follow_locks(next);
            }
            add_touch(touch);
        }
        find_contested();
    }

private:
    using Kind = Event::Kind;

    struct Context {
        std::vector<Events::Held> held;
        /// The place of `held` among the lock lists, or no_place once that is out of date.
        uint32_t list = 0;
        /// Its lock calls that have not returned: one can lie within another.
        std::vector<RecordIndex> calls;
        EventIndex attempt = no_event;
        std::vector<EventIndex> acquires;
        uint64_t awaited = 0;
    };

    void follow_locks(RecordIndex index) {
        const Record& record = trace_[index];
        Context& own = contexts_[record.context];
        const auto is_its_call = [&](RecordIndex call) {
            return trace_[call].address == record.address;
        };

        if (record.kind == BATON_LOCK) {
            if (!has_flag(record, BATON_INSIDE_LOCK)) {
                own.calls.clear();
            }
            own.calls.push_back(index);
        } else if (record.kind == BATON_ACQUIRED) {
            const auto call = std::find_if(own.calls.rbegin(), own.calls.rend(), is_its_call);
            if (call != own.calls.rend() && own.held.size() < BATON_MAX_CONTEXTS) {
                own.held.push_back({record.address, *call, has_flag(record, BATON_SHARED)});
                own.list = no_place;
            }
        } else if (record.kind == BATON_UNLOCK) {
            std::erase_if(own.held, [&](const auto& held) { return is_its_call(held.call); });
            own.list = own.held.empty() ? 0 : no_place;
        } else if (record.kind == BATON_WAIT) {
            own.awaited = record.address;
        }
    }

    static Kind kind_of_point(const Record& record) {
        if (record.kind == BATON_FREE) {
            return Kind::Free;
        }
        if (has_flag(record, BATON_INSIDE_LOCK)) {
            return Kind::Inner;
        }
        if (record.kind == BATON_LOCK || record.kind == BATON_UNLOCK) {
            return record.kind == BATON_LOCK ? Kind::Attempt : Kind::Release;
        }
        return record.kind == BATON_READ || record.kind == BATON_FLUSH ? Kind::Read : Kind::Write;
    }

    void add_touch(const Touch& touch) {
        const Record& record = trace_[touch.record];
        const Context& own = contexts_[record.context];

        if (record.kind == BATON_ALLOCATE) {
            std::fill(&place_of_cell_[touch.first], &place_of_cell_[touch.end - 1] + 1, no_place);
        } else if (record.kind == BATON_ACQUIRED) {
            const Event* attempt = own.attempt == no_event ? nullptr : &events_[own.attempt];
            if (attempt != nullptr && trace_[attempt->record].address == record.address) {
                add_event(touch.record, *attempt->touch, Kind::Acquire);
            }
        } else if (record.kind == BATON_ORDER) {
            // The end of a wait may take something away, as from a semaphore.
            const bool changes = has_flag(record, BATON_RELEASES) || record.address == own.awaited;
            add_event(touch.record, touch, changes ? Kind::Write : Kind::Read);
        } else if (!later_laps_[touch.record] && !trace_.is_housekeeping(touch.record)) {
            add_event(touch.record, touch, kind_of_point(record));
        }
    }

    void add_event(RecordIndex index, const Touch& touch, Kind kind) {
        const Record& record = trace_[index];
        const auto number = static_cast<EventIndex>(events_.events_.size());
        Context& own = contexts_[record.context];
        if (own.list == no_place) {
            own.list = static_cast<uint32_t>(events_.lock_lists_.size());
            events_.lock_lists_.push_back(own.held);
        }

        Event event = {index, &touch, kind, record.context};
        event.shared = event.is_on_lock() && has_flag(record, BATON_SHARED);
        event.held = own.list;

        if (kind == Kind::Attempt) {
            own.attempt = number;
        } else if (kind == Kind::Acquire) {
            own.attempt = no_event;
            own.acquires.push_back(number);
        } else if (kind == Kind::Release) {
            const auto acquire = std::ranges::find(own.acquires, record.address, [&](auto taken) {
                return trace_[events_[taken].record].address;
            });
            if (acquire != own.acquires.end()) {
                event.acquire = *acquire;
                event.shared = events_[*acquire].shared;
                own.acquires.erase(acquire);
            }
        }

        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            visit(cell, event, number);
        }
        events_.first_places_.push_back(static_cast<uint32_t>(events_.places_.size()));
        events_.events_.push_back(event);
    }

    void visit(Cell cell, Event& event, EventIndex number) {
        uint32_t& place = place_of_cell_[cell];
        if (place == no_place) {
            place = static_cast<uint32_t>(events_.visitors_.size());
            events_.visitors_.emplace_back();
        }
        events_.places_.push_back(place);

        std::vector<Events::Visitor>& visitors = events_.visitors_[place];
        const auto own = std::find_if(visitors.rbegin(), visitors.rend(), [&](const auto& one) {
            return one.context == event.context;
        });
        const bool is_known = own != visitors.rend();
        if (is_known && cell == event.touch->first) {
            event.previous = later_of(own->reads.last, own->writes.last);
        }

        Events::Visitor& visitor =
            is_known && own->touch->phase == event.touch->phase
                ? *own
                : visitors.emplace_back(Events::Visitor{event.touch, event.context});
        if (event.kind == Kind::Inner) {
            visitor.inner = number;
        } else if (event.only_reads()) {
            extend(visitor.reads, number);
        } else {
            extend(visitor.writes, number);
            ++visitor.write_count;
        }
        visitor.free = event.kind == Kind::Free ? number : visitor.free;
    }

    static bool conflicts(const Event& event, const Events::Visitor& visitor) {
        if (event.kind == Kind::Inner) {
            return visitor.free != no_event;
        }
        return visitor.writes.first != no_event ||
               (!event.only_reads() && visitor.reads.first != no_event) ||
               (event.kind == Kind::Free && visitor.inner != no_event);
    }

    bool is_contested(EventIndex number) const {
        const Event& event = events_[number];
        return std::ranges::any_of(events_.places_of(number), [&](uint32_t place) {
            const std::span<const Events::Visitor> visitors = events_.visitors_of(place);
            return visitors.size() > most_visitors ||
                   std::ranges::any_of(visitors, [&](const Events::Visitor& visitor) {
                       return conflicts(event, visitor) && events_.contends_with(event, visitor);
                   });
        });
    }

    void find_contested() {
        for (EventIndex number = 0; number < events_.events_.size(); ++number) {
            events_.events_[number].contested = is_contested(number);
        }
    }

    Events& events_;
    const Trace& trace_;
    std::vector<bool> later_laps_;
    std::vector<Context> contexts_;
    std::vector<uint32_t> place_of_cell_;
};

Events::Events(const Trace& trace) : memory_(trace.run()) {
    EventsBuilder(*this, trace).build();
}

std::span<const uint32_t> Events::places_of(EventIndex event) const {
    return std::span(places_).subspan(first_places_[event],
                                      first_places_[event + 1] - first_places_[event]);
}

const Events::Held* Events::common_lock(const Event& one, const Event& other) const {
    for (const Held& first : locks_of(one)) {
        for (const Held& second : locks_of(other)) {
            if (first.address == second.address && !(first.shared && second.shared)) {
                return &first;
            }
        }
    }
    return nullptr;
}

bool Events::contends_with(const Event& event, const Visitor& visitor) const {
    return visitor.context != event.context && memory_.are_concurrent(*event.touch, *visitor.touch);
}

} // namespace baton
