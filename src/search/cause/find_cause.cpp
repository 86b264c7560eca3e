#include "search/cause/find_cause.h"

#include "model/communication.h"
#include "model/edges.h"
#include "model/race_filter.h"
#include "model/turns.h"
#include "model/waits.h"
#include "search/cause/experiments.h"

#include <algorithm>

namespace baton {
namespace {

/// The cause of a data race is its two accesses, that of a reordering the store which was missed,
/// and that of a wait for a lock the call which took it.
bool shows_its_cause(const Trace& trace) {
    const std::string& kind = failure_of(trace.run()).kind;
    const auto is_for_ever_on_lock = [](const Wait& wait) {
        return wait.holder != no_record && wait.resumed == no_record;
    };
    return kind == data_race_kind || !trace.reorderings().empty() ||
           (kind == "deadlock" && std::ranges::any_of(trace.waits(), is_for_ever_on_lock));
}

/// A context may have let another go on before it had done what that one needs.
void add_last_notify(const Trace& trace, RecordIndex hand_over, Cause& cause) {
    for (RecordIndex index = hand_over; index-- > trace.turns().at(hand_over).begin;) {
        if (!trace[index].is(RecordKind::Notify)) {
            continue;
        }

        const std::vector<RecordIndex> partners = find_partners(trace, index);
        if (const auto taker = std::ranges::upper_bound(partners, hand_over);
            taker != partners.end()) {
            cause.edges.push_back({index, *taker});
        }
        return;
    }
}

/// For a window that lacks its start: the last thing that its context has done and another has met.
/// No flip shows that edge if a wake-up enforces it, or if any of several contexts will do for its
/// other end.
void add_openings(Experiments& experiments, Cause& cause) {
    const Trace& trace = experiments.trace();
    const std::vector<Edge> guessed = cause_of(trace).edges;

    for (const RecordIndex hand_over : telling_preemptions(trace)) {
        const ContextId stopped = trace[hand_over].context();
        const auto opens = [&](const Edge& edge) {
            return trace[edge.from].context() == stopped && edge.from < hand_over &&
                   edge.to > hand_over;
        };
        if (std::ranges::any_of(cause.edges, opens)) {
            continue;
        }

        const auto edge = std::ranges::find_if(guessed, opens);
        const bool is_late = cause.late && cause.late->context == stopped;
        if (edge == guessed.end()) {
            if (is_late) {
                add_last_notify(trace, hand_over, cause);
            }
            continue;
        }

        const auto passes_without = [&] {
            const Plan plan =
                experiments.flips().with_preemption_moved(hand_over, trace[edge->from].hash());
            return !experiments.has_same_fault(experiments.run(plan));
        };
        if (is_late || (trace.turns().at(hand_over).begin <= edge->from && passes_without())) {
            cause.edges.push_back(*edge);
        }
    }
}

/// The change that the failing context has met last is no less to blame if a flip of it only moves
/// the failure: to the next use of a freed object, or to the other of two threads that do the same.
void add_fatal_change(const Trace& trace, Cause& cause) {
    const Edge last = last_met_by_failure(trace);
    if (last.to == no_record || std::ranges::count(cause.edges, last.to, &Edge::to) > 0) {
        return;
    }

    const RecordIndex failing = trace.failing_point();
    const ContextId context = trace[failing].context();
    for (const RecordIndex partner : find_partners(trace, failing)) {
        if (partner < failing && trace[partner].is(RecordKind::Free)) {
            cause.edges.push_back({partner, failing});
            return;
        }
    }

    const auto opens_before = [&](const Edge& edge) {
        return trace[edge.from].context() == context && edge.to <= last.from;
    };
    if (trace.semantics().traces_test_code && std::ranges::any_of(cause.edges, opens_before)) {
        cause.edges.push_back(last);
    }
}

} // namespace

uint64_t find_cause(Target& target, Example& example, Progress& progress) {
    Experiments experiments(target, example, progress);
    if (shows_its_cause(experiments.trace())) {
        return 0;
    }

    Cause cause = {.is_tested = true};
    try {
        find_late_change(experiments, cause);
        find_needed_edges(experiments, cause);
        add_openings(experiments, cause);
    } catch (const Experiments::Spent&) {
        // What has been shown so far holds, and lies nearest to the failure.
        progress.say(
            "The runs for finding the cause are used up, so the diagram may lack a part of it.");
    }
    progress.clear();

    if (!cause.edges.empty() || cause.late) {
        add_fatal_change(experiments.trace(), cause);
        example.run.cause = std::move(cause);
    }
    return experiments.count();
}

} // namespace baton
