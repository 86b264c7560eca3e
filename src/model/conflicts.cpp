#include "model/conflicts.h"

#include "model/numbering.h"
#include "model/turns.h"
#include "runtime/core/hash.h"

#include <algorithm>
#include <numeric>

namespace baton {
namespace {

constexpr uint32_t no_place = UINT32_MAX;
constexpr unsigned most_iterations = 2;

/// A place with more than this is taken to be contested, as finding out would take square time.
constexpr size_t most_visitors = 1024;

/// Marks the accesses that only repeat an earlier one in the loop with which a turn ends.
void mark_later_iterations(const Trace& trace, std::span<const Touch> touches,
                           std::vector<bool>& repeats) {
    Numbering numbers;
    std::vector<std::pair<uint32_t, RecordIndex>> steps;
    for (const Touch& touch : touches) {
        const Record& record = trace[touch.record];
        if ((record.is_access() || (record.is(RecordKind::Lock) && record.is_try())) &&
            !trace.is_housekeeping(touch.record)) {
            const uint64_t key = baton_mix(
                baton_mix(static_cast<uint64_t>(trace.site_of(touch.record)), record.address()),
                record.value().value_or(0));
            steps.emplace_back(numbers.number_of(key, record.is(RecordKind::Write)), touch.record);
        }
    }

    // The loop's last iteration goes back to where the last access was made before. The loop itself
    // goes back for as long as it has only that iteration's accesses.
    std::vector<bool> is_in_loop(numbers.size());
    size_t start = steps.size();
    while (start > 0 && (start == steps.size() || steps[start - 1].first != steps.back().first)) {
        is_in_loop[steps[--start].first] = true;
    }
    if (start == 0) {
        return;
    }
    while (start > 0 && is_in_loop[steps[start - 1].first]) {
        --start;
    }

    std::vector<unsigned> counts(numbers.size());
    for (const auto& [access, record] : std::span(steps).subspan(start)) {
        repeats[record] = ++counts[access] > most_iterations;
    }
}

std::vector<bool> find_later_iterations(const Trace& trace, const SharedMemory& memory) {
    const auto from = [&](RecordIndex record) {
        return std::ranges::lower_bound(memory.touches(), record, {}, &Touch::record);
    };

    std::vector<bool> repeats(trace.size());
    for (const Turn& turn : trace.turns().all()) {
        if (turn.reason == Reason::Spin) {
            mark_later_iterations(trace, {from(turn.begin), from(turn.end)}, repeats);
        }
    }
    return repeats;
}

void extend(ConflictIndex::Visitor::Span& span, EventIndex event) {
    span.first = std::min(span.first, event);
    span.last = event;
}

/// no_event is the largest number, and here it has to lose.
EventIndex later_of(EventIndex one, EventIndex other) {
    return std::max(one + 1, other + 1) - 1;
}

} // namespace

class ConflictIndexBuilder {
public:
    ConflictIndexBuilder(ConflictIndex& index, const Trace& trace, Housekeeping housekeeping)
        : index_(index), trace_(trace), housekeeping_(housekeeping),
          later_iterations_(find_later_iterations(trace, index.memory_)),
          contexts_(trace.run().context_count), cells_(index.memory_.cell_count()) {}

    void build() {
        RecordIndex next = 0;
        for (const Touch& touch : index_.memory_.touches()) {
            for (; next < touch.record; ++next) {
                if (trace_[next].is(RecordKind::Wait)) {
                    contexts_[index_of(trace_[next].context())].awaited = trace_[next].address();
                }
            }
            add_touch(touch);
        }

        for (EventIndex number = 0; number < index_.events_.size(); ++number) {
            index_.events_[number].contested = !index_[number].repeats && is_contested(number);
        }
    }

private:
    using Kind = Event::Kind;
    using Visitor = ConflictIndex::Visitor;

    struct Context {
        /// The events that a later Acquire or Release of the context belongs to.
        EventIndex attempt = no_event;
        std::vector<EventIndex> acquires;
        uint64_t awaited = 0;
    };

    struct CellState {
        uint32_t place = no_place;
        RecordIndex allocation = no_record;
    };

    static Kind kind_of_point(const Record& record) {
        if (record.is(RecordKind::Free)) {
            return Kind::Free;
        }
        if (record.is_inside_lock()) {
            return Kind::Inner;
        }
        if (record.is(RecordKind::Lock, RecordKind::Unlock)) {
            return record.is(RecordKind::Lock) ? Kind::Attempt : Kind::Release;
        }
        return record.only_reads() || record.is(RecordKind::Flush) ? Kind::Read : Kind::Write;
    }

    void add_touch(const Touch& touch) {
        const Record& record = trace_[touch.record];
        const Context& own = contexts_[index_of(record.context())];

        if (record.is(RecordKind::Allocate)) {
            std::fill_n(&cells_[touch.first], touch.end - touch.first,
                        CellState{.allocation = touch.record});
        } else if (record.is(RecordKind::Acquired)) {
            const Event* attempt = own.attempt == no_event ? nullptr : &index_[own.attempt];
            if (attempt != nullptr && trace_[attempt->record].address() == record.address()) {
                add_event(touch.record, *attempt->touch, Kind::Acquire);
            }
        } else if (record.is(RecordKind::Order)) {
            // The end of a wait may take something away, as from a semaphore.
            const bool changes = record.releases() || record.address() == own.awaited;
            add_event(touch.record, touch, changes ? Kind::Write : Kind::Read);
        } else if (housekeeping_ == Housekeeping::Show || !trace_.is_housekeeping(touch.record)) {
            add_event(touch.record, touch, kind_of_point(record));
        }
    }

    void add_event(RecordIndex index, const Touch& touch, Kind kind) {
        const Record& record = trace_[index];
        const auto number = static_cast<EventIndex>(index_.events_.size());
        Context& own = contexts_[index_of(record.context())];

        Event event = {index, &touch, kind, record.context()};
        event.shared = event.is_on_lock() && record.is_shared();
        event.repeats = later_iterations_[index];

        if (kind == Kind::Attempt) {
            own.attempt = number;
        } else if (kind == Kind::Acquire) {
            own.attempt = no_event;
            own.acquires.push_back(number);
        } else if (kind == Kind::Release) {
            const auto acquire = std::ranges::find(own.acquires, record.address(), [&](auto taken) {
                return trace_[index_[taken].record].address();
            });
            if (acquire != own.acquires.end()) {
                event.acquire = *acquire;
                event.shared = index_[*acquire].shared;
                own.acquires.erase(acquire);
            }
        }

        for (Cell cell = touch.first; cell < touch.end; ++cell) {
            visit(cell, event, number);
        }
        index_.event_starts_.push_back(static_cast<uint32_t>(index_.event_places_.size()));
        index_.events_.push_back(event);
    }

    void visit(Cell cell, Event& event, EventIndex number) {
        CellState& state = cells_[cell];
        if (state.place == no_place) {
            state.place = static_cast<uint32_t>(index_.places_.size());
            index_.places_.push_back({state.allocation});
        }
        index_.event_places_.push_back(state.place);
        if (event.repeats) {
            return;
        }

        std::vector<Visitor>& visitors = index_.places_[state.place].visitors;
        const auto own =
            std::ranges::find(visitors.rbegin(), visitors.rend(), event.context, &Visitor::context);
        const bool is_known = own != visitors.rend();
        if (is_known && cell == event.touch->first) {
            event.previous = later_of(own->reads.last, own->writes.last);
        }

        Visitor& visitor = is_known && own->touch->phase == event.touch->phase
                               ? *own
                               : visitors.emplace_back(Visitor{event.touch, event.context});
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

    /// in_conflict() for any of the visitor's events.
    static bool meets(const Event& event, const Visitor& visitor) {
        if (event.kind == Kind::Inner) {
            return visitor.free != no_event;
        }
        return visitor.writes.first != no_event ||
               (!event.only_reads() && visitor.reads.first != no_event) ||
               (event.kind == Kind::Free && visitor.inner != no_event);
    }

    bool is_contested(EventIndex number) const {
        const Event& event = index_[number];
        return std::ranges::any_of(index_.places_of(number), [&](uint32_t place) {
            const std::span<const Visitor> visitors = index_.visitors_of(place);
            return visitors.size() > most_visitors ||
                   std::ranges::any_of(visitors, [&](const Visitor& visitor) {
                       return meets(event, visitor) && index_.are_concurrent(event, visitor);
                   });
        });
    }

    ConflictIndex& index_;
    const Trace& trace_;
    Housekeeping housekeeping_;
    std::vector<bool> later_iterations_;
    std::vector<Context> contexts_;
    std::vector<CellState> cells_;
};

ConflictIndex::ConflictIndex(const Trace& trace, const SharedMemory& memory,
                             Housekeeping housekeeping)
    : memory_(memory) {
    ConflictIndexBuilder(*this, trace, housekeeping).build();
}

EventIndex ConflictIndex::first_from(RecordIndex record) const {
    return static_cast<EventIndex>(std::ranges::lower_bound(events_, record, {}, &Event::record) -
                                   events_.begin());
}

std::span<const uint32_t> ConflictIndex::places_of(EventIndex event) const {
    return std::span(event_places_).first(event_starts_[event + 1]).subspan(event_starts_[event]);
}

std::span<const EventIndex> ConflictIndex::events_at(uint32_t place) const {
    // A counting sort, which fills each list from its end.
    if (place_starts_.empty()) {
        place_starts_.resize(places_.size() + 1);
        for (const uint32_t used : event_places_) {
            ++place_starts_[used];
        }
        std::partial_sum(place_starts_.begin(), place_starts_.end(), place_starts_.begin());

        place_events_.resize(event_places_.size());
        for (auto event = static_cast<EventIndex>(events_.size()); event-- > 0;) {
            for (const uint32_t used : places_of(event)) {
                place_events_[--place_starts_[used]] = event;
            }
        }
    }
    return std::span(place_events_).first(place_starts_[place + 1]).subspan(place_starts_[place]);
}

} // namespace baton
