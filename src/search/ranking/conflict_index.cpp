#include "search/ranking/conflict_index.h"

#include "runtime/core/hash.h"

namespace baton {
namespace {

/// The first so many of a kind are looked at, and the last.
constexpr uint32_t typical_contexts = 3;
constexpr uint32_t typical_uses = 3;

/// Bit locks are not known to be held, so one counts as held for this many lock calls.
constexpr size_t bit_lock_span = 8;

struct Tally {
    uint32_t count = 0;
    uint32_t last = 0;
};

} // namespace

ConflictIndex::ConflictIndex(const Observation& seen)
    : trace_(seen.trace()), events_(seen.events()), backtracks_(seen.backtracks()),
      wakings_(trace_.run().context_count), lock_calls_(trace_.run().context_count),
      readings_(trace_.run().context_count) {
    find_typical();
    follow_records();

    for (const EventIndex event : typical_events_) {
        if (is_lock_call(event)) {
            lock_calls_[events_[event].context].push_back(event);
        }
    }
}

void ConflictIndex::find_typical() {
    std::unordered_map<uint64_t, Tally> uses;
    std::vector<uint64_t> behaviours(trace_.run().context_count);
    std::vector<uint8_t> by_appearance;

    for (EventIndex number = 0; number < events_.all().size(); ++number) {
        const Event& event = events_[number];
        if (!event.contested || event.kind == Event::Kind::Acquire ||
            event.kind == Event::Kind::Release) {
            continue;
        }

        const auto site = static_cast<uint64_t>(trace_.site_of(event.record));
        Tally& tally = uses[baton_mix(site, event.context)];
        tally.last = number;
        if (++tally.count <= typical_uses) {
            typical_events_.push_back(number);
        }
        if (behaviours[event.context] == 0) {
            by_appearance.push_back(event.context);
        }
        behaviours[event.context] += tally.count == 1 ? site | 1 : 0;
    }

    for (const auto& [site, tally] : uses) {
        if (tally.count > typical_uses) {
            typical_events_.push_back(tally.last);
        }
    }

    std::unordered_map<uint64_t, Tally> alike;
    for (const uint8_t context : by_appearance) {
        Tally& tally = alike[behaviours[context]];
        tally.last = context;
        typical_[context] = ++tally.count <= typical_contexts;
    }
    for (const auto& [kind, tally] : alike) {
        typical_.set(tally.last);
    }

    std::erase_if(typical_events_, [&](EventIndex one) { return !typical_[events_[one].context]; });
    std::ranges::sort(typical_events_);
}

void ConflictIndex::follow_records() {
    std::vector<unsigned> depths(trace_.run().context_count);

    for (RecordIndex index = 0; index < trace_.size(); ++index) {
        const Record& record = trace_[index];
        unsigned& depth = depths[record.context];

        if (record.kind == BATON_SPAWN || record.kind == BATON_QUEUED ||
            record.kind == BATON_WOKEN) {
            wakings_[record.value].push_back(index);
        }

        const bool was_reading = depth > 0;
        depth += record.kind == BATON_RCU_LOCK ? 1 : 0;
        depth -= record.kind == BATON_RCU_UNLOCK && was_reading ? 1 : 0;
        if (was_reading != (depth > 0)) {
            readings_[record.context].push_back(index);
        }
    }
}

std::vector<Conflict> ConflictIndex::of(EventIndex number) const {
    const Event& event = events_[number];
    std::vector<Conflict> found;

    // A free tells more than a write, and that more than a read.
    const auto rank = [&](EventIndex later) {
        return later == no_event                          ? 0
               : events_[later].kind == Event::Kind::Free ? 3
               : events_[later].only_reads()              ? 1
                                                          : 2;
    };

    for (const uint32_t place : events_.places_of(number)) {
        for (const Events::Visitor& visitor : events_.visitors_of(place)) {
            if (!typical_[visitor.context] || !events_.contends_with(event, visitor)) {
                continue;
            }

            const bool is_inner = event.kind == Event::Kind::Inner;
            const bool meets_reads = !is_inner && !event.only_reads();
            Conflict conflict = {nullptr};
            for (const EventIndex other : {visitor.free, is_inner ? no_event : visitor.writes.first,
                                           is_inner ? no_event : visitor.writes.last,
                                           meets_reads ? visitor.reads.first : no_event,
                                           meets_reads ? visitor.reads.last : no_event}) {
                if (other != no_event) {
                    conflict.visitor = &visitor;
                    conflict.later =
                        conflict.later == no_event && other > number ? other : conflict.later;
                }
            }
            if (conflict.visitor == nullptr) {
                continue;
            }

            const auto known = std::ranges::find(
                found, visitor.context, [](const Conflict& one) { return one.visitor->context; });
            if (known == found.end()) {
                found.push_back(conflict);
            } else if (rank(conflict.later) > rank(known->later)) {
                *known = conflict;
            }
        }
    }
    return found;
}

std::optional<size_t> ConflictIndex::way_to(size_t contender, const BacktrackPoints::Fork& fork,
                                            std::vector<PlanAction>& hops) const {
    for (RecordIndex limit = no_record; !backtracks_.state_at(fork).admits(contender);) {
        const auto waking = std::ranges::lower_bound(wakings_[contender], fork.place);
        if (waking == wakings_[contender].end() || *waking >= limit) {
            return std::nullopt;
        }

        limit = *waking;
        const BacktrackPoints::Turn& turn = backtracks_.turn_at(limit);
        const Record& last = trace_[trace_.previous_point(turn.context, turn.end)];
        if (ends_turn(last)) {
            hops.insert(hops.begin(), {BATON_SWITCH, turn.context, PointHash{last.point},
                                       static_cast<uint32_t>(contender)});
        }
        contender = index_of(turn.context);
    }
    return contender;
}

bool ConflictIndex::is_first_or_last_use(EventIndex use, EventIndex free) const {
    const uint8_t context = events_[use].context;
    const auto [known, is_new] = uses_.try_emplace(uint64_t{free} << 8 | context, no_event, 0);
    auto& [first, last] = known->second;

    for (size_t cell = 0; is_new && cell < events_.places_of(free).size(); ++cell) {
        for (const Events::Visitor& visitor : events_.visitors_of(events_.places_of(free)[cell])) {
            for (const EventIndex one : {visitor.reads.first, visitor.reads.last, visitor.inner,
                                         visitor.writes.first, visitor.writes.last}) {
                if (visitor.context == context && one < free) {
                    first = std::min(first, one);
                    last = std::max(last, one);
                }
            }
        }
    }
    return use == first || use == last;
}

bool ConflictIndex::is_lock_call(EventIndex number) const {
    const Event& event = events_[number];
    return event.kind == Event::Kind::Attempt ||
           (event.kind == Event::Kind::Write &&
            trace_.code().call_site(trace_[event.record].pc).has(Role::BitLock));
}

EventIndex ConflictIndex::inverse_of(EventIndex call, const Events::Visitor& visitor) const {
    const Event& event = events_[call];
    if (event.kind != Event::Kind::Attempt) {
        return inverse_of_bit_lock(call, visitor);
    }

    const auto holds = [&](const Event& one, const Event& other) {
        const std::span<const Events::Held> held = events_.locks_of(one);
        return std::ranges::find(held, trace_[other.record].address, &Events::Held::address) !=
               held.end();
    };

    for (const EventIndex other : lock_calls_[visitor.context]) {
        if (other > call && holds(event, events_[other]) && holds(events_[other], event) &&
            events_.common_lock(event, events_[other]) == nullptr) {
            return other;
        }
    }
    return no_event;
}

EventIndex ConflictIndex::inverse_of_bit_lock(EventIndex call,
                                              const Events::Visitor& visitor) const {
    const auto address_of = [&](EventIndex event) {
        return trace_[events_[event].record].address;
    };
    const auto came_after = [&](const std::vector<EventIndex>& calls, EventIndex one,
                                uint64_t lock) {
        auto earlier = std::ranges::lower_bound(calls, one);
        for (size_t steps = 0; steps < bit_lock_span && earlier != calls.begin(); ++steps) {
            if (address_of(*--earlier) == lock) {
                return true;
            }
        }
        return false;
    };

    const std::vector<EventIndex>& others = lock_calls_[visitor.context];
    for (const EventIndex other : others) {
        if (other > call && events_[other].kind == Event::Kind::Write &&
            address_of(other) != address_of(call) && came_after(others, other, address_of(call)) &&
            came_after(lock_calls_[events_[call].context], call, address_of(other))) {
            return other;
        }
    }
    return no_event;
}

bool ConflictIndex::holds_a_lock(RecordIndex point) const {
    const std::span<const Event> all = events_.all();
    const auto event = std::ranges::lower_bound(all, point, {}, &Event::record);
    return event != all.end() && event->context == trace_[point].context &&
           !events_.locks_of(*event).empty();
}

bool ConflictIndex::waits_for_reader(size_t contender, RecordIndex point) const {
    const std::vector<RecordIndex>& edges = readings_[trace_[point].context];
    const auto context = static_cast<ContextId>(contender);
    return trace_.kind_of(context) == BATON_RCU_CALLBACK && trace_.queueing_of(context) > point &&
           (std::ranges::lower_bound(edges, point) - edges.begin()) % 2 == 1;
}

} // namespace baton
