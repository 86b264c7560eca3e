#include "model/edges.h"

#include "model/communication.h"
#include "model/turns.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace baton {
namespace {

constexpr size_t edges_around_a_preemption = 2;
constexpr size_t most_preemptions = 4;

/// A count of references in a kernel rarely decides anything. It is known as a word that several
/// contexts write atomically.
void drop_reference_counts(const Trace& trace, std::vector<Edge>& edges) {
    std::unordered_map<uint64_t, std::set<ContextId>> atomic_writers;
    for (const CommunicationPoint& point : trace.communication()) {
        const Record& record = trace[point.point];
        if (record.is(RecordKind::Write) && trace.is_atomic(point.point)) {
            atomic_writers[record.address()].insert(record.context());
        }
    }

    const RecordIndex failing = trace.failing_point();
    std::erase_if(edges, [&](const Edge& edge) {
        return edge.to != failing && atomic_writers[trace[edge.to].address()].size() > 1;
    });
}

/// What the stopped context had last done that another then met, and what it met first on going
/// on: the two sides of the window.
void add_edges_around(const Trace& trace, RecordIndex hand_over, std::span<const Edge> edges,
                      std::vector<Edge>& found) {
    const ContextId stopped = trace[hand_over].context();
    const RecordIndex resumed = trace.next_point(stopped, hand_over);

    std::vector<Edge> opening;
    std::vector<Edge> closing;
    for (const Edge& edge : edges) {
        if (trace[edge.from].context() == stopped && edge.from < hand_over && edge.to > hand_over &&
            edge.to < resumed) {
            opening.push_back(edge);
        } else if (trace[edge.to].context() == stopped && edge.from > hand_over) {
            closing.push_back(edge);
        }
    }
    std::ranges::stable_sort(opening, std::greater(), &Edge::from);

    // The same bytes on both sides are a lost update or a double read, and say it all.
    const auto again = std::ranges::find_if(closing, [&](const Edge& edge) {
        return !opening.empty() && trace[edge.to].address() == trace[opening[0].from].address();
    });
    if (again != closing.end()) {
        closing = {*again};
    }

    for (const std::vector<Edge>* side : {&opening, &closing}) {
        std::ranges::copy(first_distinct(trace, *side, edges_around_a_preemption),
                          std::back_inserter(found));
    }
}

} // namespace

void drop_idle_edges(const Trace& trace, std::vector<Edge>& edges) {
    std::unordered_map<uint64_t, RecordIndex> last_write;
    for (const Edge& edge : edges) {
        last_write[trace[edge.to].address()] = no_record;
    }

    std::set<RecordIndex> idle_writes;
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        const Record& record = trace[index];
        const auto entry = record.value() ? last_write.find(record.address()) : last_write.end();
        if (entry == last_write.end()) {
            continue;
        }

        const RecordIndex write = entry->second;
        if (write != no_record && trace[write].size() == record.size() &&
            trace[write].value() == record.value() && !trace.is_atomic(write)) {
            idle_writes.insert(write);
        }
        entry->second = record.is(RecordKind::Write) ? index : no_record;
    }

    const RecordIndex failing = trace.failing_point();
    std::erase_if(edges, [&](const Edge& edge) {
        return edge.to != failing &&
               ((trace[edge.to].is(RecordKind::Read) && idle_writes.contains(edge.from)) ||
                (trace[edge.from].is(RecordKind::Read) && idle_writes.contains(edge.to)));
    });
}

std::vector<Edge> find_telling_edges(const Trace& trace) {
    std::vector<Edge> edges;
    for (const CommunicationPoint& point : trace.communication()) {
        if (point.predecessor != no_record && point.protection != Protection::Synchronisation) {
            edges.push_back({point.predecessor, point.point});
        }
    }

    std::vector<Edge> telling = edges;
    drop_idle_edges(trace, telling);
    if (!trace.semantics().traces_test_code) {
        drop_reference_counts(trace, telling);
    }
    return telling.empty() ? edges : telling;
}

Edge last_met_by_failure(const Trace& trace) {
    const RecordIndex failing = trace.failing_point();
    if (failing == no_record) {
        return {};
    }

    const std::span<const CommunicationPoint> points = trace.communication();
    const auto last = std::find_if(points.rbegin(), points.rend(), [&](const auto& point) {
        return trace[point.point].context() == trace[failing].context() &&
               point.predecessor != no_record &&
               (point.point == failing || trace[point.point].is(RecordKind::Read));
    });
    return last == points.rend() ? Edge() : Edge{last->predecessor, last->point};
}

std::vector<Edge> first_distinct(const Trace& trace, std::span<const Edge> edges, size_t count) {
    std::set<uint64_t> addresses;
    std::vector<Edge> found;
    for (const Edge& edge : edges) {
        if (found.size() < count && addresses.insert(trace[edge.to].address()).second) {
            found.push_back(edge);
        }
    }
    return found;
}

std::vector<RecordIndex> telling_preemptions(const Trace& trace) {
    std::vector<RecordIndex> hand_overs;
    for (const Turn& turn : trace.turns().all()) {
        if (is_preemption(turn.reason)) {
            hand_overs.push_back(turn.last());
        }
    }
    if (trace.run().failure) {
        std::ranges::reverse(hand_overs);
    }

    hand_overs.resize(std::min(hand_overs.size(), most_preemptions));
    return hand_overs;
}

Cause cause_of(const Trace& trace) {
    if (const std::optional<Cause>& tested = trace.run().cause) {
        return *tested;
    }

    const std::vector<Edge> edges = find_telling_edges(trace);
    Cause cause;
    for (const RecordIndex hand_over : telling_preemptions(trace)) {
        add_edges_around(trace, hand_over, edges, cause.edges);
    }
    return cause;
}

} // namespace baton
