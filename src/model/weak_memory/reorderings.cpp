#include "model/weak_memory/reorderings.h"

#include "model/conflicts.h"
#include "model/race_report.h"
#include "model/weak_memory/seq_cst_order.h"

#include <algorithm>
#include <fmt/format.h>

namespace baton {
namespace {

/// For one run: more than a search gets to, and about as long as its other analyses take.
constexpr size_t most_reorderings = 4096;
constexpr uint64_t most_steps = 2000000;

/// What the memory model says about one access, after the run so far.
class AccessRules {
public:
    AccessRules(const Trace& trace, AtomicHistory& history, RecordIndex access)
        : trace_(trace), history_(history), access_(access) {
        history.advance_to(access);
        location_ = history.next_location().value_or(no_location);
    }

    /// How many stores, from the first, happens-before keeps it from missing.
    size_t seen_count() {
        const OperationIndex seen = history_.latest_seen(location_);
        return seen == no_operation ? 0 : history_.rank_of(history_[seen]) / 2;
    }

    /// The stores that coherence lets it miss. They are the last in the modification order.
    std::span<const OperationIndex> unseen_stores(uint64_t& steps) {
        const AtomicLocation& location = history_.location(location_);
        const size_t first = std::max(location.first_missable, seen_count());

        size_t place = location.stores.size();
        for (; place > first && !history_.is_visible_to_all(location.stores[place - 1]); ++steps) {
            --place;
        }
        return std::span(location.stores).subspan(place);
    }

    /// Of such stores, those that the order of seq_cst operations lets it miss too.
    std::span<const OperationIndex> within_seq_cst_order(std::span<const OperationIndex> stores,
                                                         bool is_seq_cst, uint64_t& steps) {
        if (stores.empty()) {
            return stores;
        }

        const uint32_t rank =
            rank_seen_through_seq_cst(history_, trace_[access_].context(), is_seq_cst, location_,
                                      history_[stores.front()].record, steps);
        return {std::ranges::upper_bound(stores, rank / 2, {},
                                         [&](auto store) { return history_[store].position; }),
                stores.end()};
    }

    /// Nothing can come between a read-modify-write and the store that it has read.
    bool can_store_before(OperationIndex store) const {
        return !trace_[history_[store].record].is_update();
    }

    bool has_only_updates_to_miss() const {
        const AtomicLocation& location = history_.location(location_);
        const size_t end = location.first_of_last_updates;
        return end <= location.first_missable ||
               history_.clock_of(trace_[access_].context())
                   .includes(history_[location.stores[end - 1]].strand,
                             history_[location.stores[end - 1]].record);
    }

    /// If this is no_location, the access cannot be reordered, and nothing else may be asked.
    LocationIndex location() const { return location_; }

private:
    const Trace& trace_;
    AtomicHistory& history_;
    RecordIndex access_;
    LocationIndex location_ = no_location;
};

enum class Obstacle : uint8_t {
    None,
    HappensBefore,
    SeqCstOrder,
    Atomicity,
    Other,
};

Obstacle obstacle_to(const Trace& trace, AtomicHistory& history, Reordering reordering) {
    const Record& access = trace[reordering.access];
    const auto is_missed = [&](OperationIndex store) {
        return history[store].record == reordering.store;
    };

    AccessRules rules(trace, history, reordering.access);
    if (!allows_reordering(trace) || rules.location() == no_location) {
        return Obstacle::Other;
    }

    uint64_t steps = 0;
    const std::span<const OperationIndex> unseen = rules.unseen_stores(steps);
    const auto store = std::ranges::find_if(unseen, is_missed);
    if (store == unseen.end()) {
        const std::span stores = history.location(rules.location()).stores;
        return std::ranges::any_of(stores.first(rules.seen_count()), is_missed)
                   ? Obstacle::HappensBefore
                   : Obstacle::Other;
    }
    if (access.stores() && !rules.can_store_before(*store)) {
        return Obstacle::Atomicity;
    }

    const std::span<const OperationIndex> allowed =
        rules.within_seq_cst_order({store, unseen.end()}, !access.is_weak(), steps);
    return std::ranges::any_of(allowed, is_missed) ? Obstacle::None : Obstacle::SeqCstOrder;
}

/// Drops the stores at the end that the access could simply have come before. One that has been
/// missed stays: what lies just before it may have been stored later.
std::span<const OperationIndex> in_causal_past(std::span<const OperationIndex> stores,
                                               const Trace& trace, const AtomicHistory& history,
                                               const Clock& past) {
    const auto last = std::find_if(stores.rbegin(), stores.rend(), [&](OperationIndex index) {
        const AtomicOperation& store = history[index];
        return past.includes(store.strand, store.record) ||
               std::ranges::count(trace.reorderings(), store.record, &Reordering::store) > 0;
    });
    return {stores.begin(), last.base()};
}

bool is_weak_access(const Record& record) {
    return record.is_access() && record.is_flagged_atomic() && record.is_weak();
}

/// The record by which the operation's thread has passed it on, and that by which the access's
/// thread has come to know of it. Other threads may lie between the two.
std::pair<RecordIndex, RecordIndex> find_synchronisation(const Trace& trace, RecordIndex access,
                                                         const AtomicOperation& seen) {
    const ContextId taker = trace[access].context();
    AtomicHistory history(trace);
    RecordIndex acquire = seen.record;
    for (history.advance_to(acquire + 1);
         !history.clock_of(taker).includes(seen.strand, seen.record);) {
        history.advance_to(++acquire + 1);
    }

    RecordIndex release = seen.record;
    while (history.clock_of(taker).includes(seen.strand, release + 1)) {
        ++release;
    }

    const auto operation_at = [&](ContextId context, RecordIndex record) {
        return trace[record].is_fence() ? record : trace.previous_point(context, record + 1);
    };
    return {operation_at(trace[seen.record].context(), release), operation_at(taker, acquire)};
}

/// The first seq_cst operation of the store's thread from there on, and the last of the access's.
std::pair<RecordIndex, RecordIndex>
find_seq_cst_pair(const Trace& trace, const AtomicHistory& history, Reordering reordering) {
    RecordIndex first = no_record;
    RecordIndex last = no_record;

    for (const AtomicOperation& operation : history.operations()) {
        const ContextId context = trace[operation.record].context();
        if (operation.is_seq_cst && operation.record >= reordering.store &&
            context == trace[reordering.store].context()) {
            first = std::min(first, operation.record);
        } else if (operation.is_fence && context == trace[reordering.access].context()) {
            last = operation.record;
        }
    }
    return {first, trace[reordering.access].is_weak() ? last : reordering.access};
}

std::string describe_barriers(const CallTree& calls, std::pair<RecordIndex, RecordIndex> records) {
    std::vector<std::string> names;
    for (const RecordIndex record : {records.first, records.second}) {
        if (record != no_record) {
            names.push_back(calls.trace().label(calls.trace()[record].context()) + "'s " +
                            describe_access(calls, record));
        }
    }
    return fmt::format("{}", fmt::join(names, " and "));
}

std::string reason_for(const CallTree& calls, AtomicHistory& history, Reordering reordering,
                       Obstacle obstacle) {
    const Trace& trace = calls.trace();
    if (obstacle == Obstacle::SeqCstOrder) {
        return "they are in the order of seq_cst operations, through " +
               describe_barriers(calls, find_seq_cst_pair(trace, history, reordering));
    }
    if (obstacle == Obstacle::Other) {
        return "a full barrier, a long wait or another kind of access has made it visible";
    }
    if (obstacle != Obstacle::HappensBefore) {
        return "no store can come between a read-modify-write and what that has read";
    }

    const AtomicOperation& seen = history[history.latest_seen(history.next_location().value_or(0))];
    if (trace[seen.record].context() == trace[reordering.access].context()) {
        return "it follows " + describe_barriers(calls, {seen.record, no_record});
    }
    return "they are ordered by " +
           describe_barriers(calls, find_synchronisation(trace, reordering.access, seen));
}

} // namespace

bool allows_reordering(const Trace& trace) {
    return trace.run().has_weak_memory && !trace.run().has_unseen_order;
}

PossibleReorderings find_possible_reorderings(const Trace& trace,
                                              std::span<const Reversible> races) {
    const auto is_weak_and_contested = [&](const Event& event) {
        return event.contested && is_weak_access(trace[event.record]);
    };
    if (!allows_reordering(trace) ||
        std::ranges::none_of(trace.conflicts().all(), is_weak_and_contested)) {
        return {};
    }

    std::unordered_map<RecordIndex, const Clock*> pasts;
    for (const Reversible& race : races) {
        if (race.kind == Reversible::Kind::Conflict && trace[race.later].is_flagged_atomic()) {
            pasts.try_emplace(race.later, &race.past);
        }
    }

    AtomicHistory history(trace);
    PossibleReorderings found;
    uint64_t steps = 0;

    // Once a trace is half full, plain accesses that order threads may be missing from it.
    const RecordIndex end = trace.run().losses.records == 0 ? trace.size() : trace.size() / 2;

    for (const Event& event : trace.conflicts().all()) {
        const Record& access = trace[event.record];
        if (!event.contested || !access.is_access() || !access.is_flagged_atomic() ||
            trace.store_missed_by(event.record) != no_record) {
            continue;
        }
        if (found.all.size() >= most_reorderings || steps >= most_steps || event.record >= end) {
            found.is_cut_short = true;
            break;
        }

        // A compare-and-swap that misses a store may fail, and so be a load.
        const bool stores = access.is(RecordKind::Write) && !access.is_swap();
        AccessRules rules(trace, history, event.record);
        if (rules.location() == no_location || (stores && rules.has_only_updates_to_miss())) {
            continue;
        }

        std::span<const OperationIndex> unseen = rules.unseen_stores(steps);
        if (const auto past = pasts.find(event.record); past != pasts.end()) {
            unseen = in_causal_past(unseen, trace, history, *past->second);
        }
        for (const OperationIndex store : rules.within_seq_cst_order(
                 unseen, !access.is_weak() && !access.may_fail_weakly(), steps)) {
            if (!stores || rules.can_store_before(store)) {
                found.all.push_back({event.record, history[store].record});
            }
        }
    }

    found.guessed_barriers = history.has_guessed_barrier();
    return found;
}

bool is_forbidden(const Trace& trace, Reordering reordering) {
    AtomicHistory history(trace);
    const Obstacle obstacle = obstacle_to(trace, history, reordering);

    // A compare-and-swap that fails may be free of the other obstacles.
    return trace[reordering.access].is_swap()
               ? obstacle == Obstacle::HappensBefore || obstacle == Obstacle::Other
               : obstacle != Obstacle::None;
}

std::optional<Reordering> find_forbidden_reordering(const Trace& trace) {
    if (trace.reorderings().empty()) {
        return std::nullopt;
    }

    AtomicHistory history(trace);
    for (const Reordering& reordering : trace.reorderings()) {
        if (obstacle_to(trace, history, reordering) != Obstacle::None) {
            return reordering;
        }
    }
    return std::nullopt;
}

Refusal explain_forbidden(const CallTree& calls, Reordering reordering) {
    const Trace& trace = calls.trace();
    if (!trace.run().has_weak_memory) {
        return {"the memory is sequential (--memory)"};
    }
    if (!allows_reordering(trace)) {
        return {"code without hooks may keep them in order", false};
    }

    AtomicHistory history(trace);
    const Obstacle obstacle = obstacle_to(trace, history, reordering);
    const std::string reason = reason_for(calls, history, reordering, obstacle);
    if (history.has_guessed_barrier()) {
        return {reason +
                    ", if each seq_cst update in a macro, or without source, is a full barrier",
                false};
    }
    return {reason};
}

} // namespace baton
