#include "report/origins.h"

#include "model/turns.h"

#include <algorithm>

namespace baton {
namespace {

/// Work that a switch lets in matters even if none of its accesses does, as with a time-out.
void add_silent_work(const Trace& trace, std::set<RecordIndex>& chosen) {
    for (const Turn& turn : trace.turns().all()) {
        if (turn.reason != Reason::Switch) {
            continue;
        }

        const ContextId work = trace[turn.last()].other();
        const auto is_its = [&](RecordIndex one) {
            return trace[one].context() == work;
        };
        if (trace.kind_of(work) != ContextKind::Thread && std::ranges::none_of(chosen, is_its)) {
            if (const RecordIndex first = trace.next_point(work, turn.end); first != no_record) {
                chosen.insert(first);
            }
        }
    }
}

} // namespace

void add_origins(const Trace& trace, std::set<RecordIndex>& chosen) {
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        if (trace[index].is(RecordKind::Request) && trace[index].is_failed_allocation()) {
            chosen.insert(index);
        }
    }
    add_silent_work(trace, chosen);

    // Backwards, so that the queueing of a queueing is met too.
    for (auto record = chosen.end(); record != chosen.begin();) {
        const RecordIndex queueing = trace.queueing_of(trace[*--record].context());
        const RecordIndex point = queueing == no_record
                                      ? no_record
                                      : trace.previous_point(trace[queueing].context(), queueing);
        if (point != no_record) {
            chosen.insert(point);
        }
    }
}

} // namespace baton
