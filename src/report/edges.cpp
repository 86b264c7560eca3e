#include "report/edges.h"

#include "model/communication.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace baton {
namespace {

/// Leaves out what rarely decides anything: a write that changes nothing, and a count of
/// references in a kernel, which is a word that several contexts write atomically.
void drop_idle_edges(const Trace& trace, std::vector<Edge>& edges) {
    std::unordered_map<uint64_t, std::set<ContextId>> atomic_writers;
    std::unordered_map<uint64_t, RecordIndex> last_write;
    std::set<RecordIndex> idle_writes;

    for (const Edge& edge : edges) {
        atomic_writers[trace[edge.to].address()];
    }
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        const Record& record = trace[index];
        if (!record.value() || !atomic_writers.contains(record.address())) {
            continue;
        }

        const auto write = last_write.extract(record.address());
        if (write && trace[write.mapped()].size() == record.size() &&
            trace[write.mapped()].value() == record.value() && !trace.is_atomic(write.mapped())) {
            idle_writes.insert(write.mapped());
        }
        if (record.is(RecordKind::Write)) {
            last_write[record.address()] = index;
            if (trace.is_atomic(index) && !trace.semantics().traces_test_code) {
                atomic_writers[record.address()].insert(record.context());
            }
        }
    }

    const RecordIndex failing = trace.failing_point();
    std::vector<Edge> telling;
    std::ranges::copy_if(edges, std::back_inserter(telling), [&](const Edge& edge) {
        const bool idle =
            (trace[edge.to].is(RecordKind::Read) && idle_writes.contains(edge.from)) ||
            (trace[edge.from].is(RecordKind::Read) && idle_writes.contains(edge.to));
        return edge.to == failing || (!idle && atomic_writers[trace[edge.to].address()].size() < 2);
    });
    if (!telling.empty()) {
        edges = std::move(telling);
    }
}

} // namespace

std::vector<Edge> find_telling_edges(const Trace& trace) {
    std::vector<Edge> edges;
    for (const CommunicationPoint& point : trace.communication()) {
        if (point.predecessor != no_record && point.protection != Protection::Synchronisation) {
            edges.push_back({point.predecessor, point.point});
        }
    }

    drop_idle_edges(trace, edges);
    return edges;
}

} // namespace baton
