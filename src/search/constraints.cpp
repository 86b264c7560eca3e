#include "search/constraints.h"

#include <algorithm>

namespace baton {
namespace {

RecordIndex find_record(const Trace& trace, ContextId context, PointHash point, bool is_arrival) {
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        const Record& record = trace[index];
        if (PointHash{record.point} == point && context_of(record) == context &&
            (is_arrival ? record.kind == BATON_ARRIVE : is_point(record))) {
            return index;
        }
    }
    return no_record;
}

} // namespace

RecordIndex find_point(const Trace& trace, ContextId context, PointHash point) {
    return find_record(trace, context, point, false);
}

RecordIndex find_arrival(const Trace& trace, ContextId context, PointHash point) {
    return find_record(trace, context, point, true);
}

RecordIndex end_of_point(const Trace& trace, RecordIndex point) {
    if (point == no_record || trace[point].kind != BATON_LOCK ||
        has_flag(trace[point], BATON_TRY)) {
        return point;
    }

    for (RecordIndex index = point + 1; index < trace.size(); ++index) {
        const Record& record = trace[index];
        const bool has_lock =
            record.kind == BATON_ACQUIRED && record.address == trace[point].address;
        const bool has_gone_on = (is_point(record) || record.kind == BATON_ARRIVE) &&
                                 !has_flag(record, BATON_INSIDE_LOCK);
        if (record.context == trace[point].context && (has_lock || has_gone_on)) {
            return index;
        }
    }
    return no_record;
}

bool is_met(const Constraint& constraint, const ConstraintRecords& records, const Trace& trace) {
    if (records.then != no_record) {
        return end_of_point(trace, records.first) < records.then;
    }

    const auto ends_context = [&](const Record& record) {
        return (record.kind == BATON_FINISH && context_of(record) == constraint.then.context) ||
               (record.kind == BATON_CANCELLED &&
                other_context_of(record) == constraint.then.context);
    };
    const Run& run = trace.run();
    return run.failure && records.first != no_record && run.losses.records == 0 &&
           std::ranges::none_of(run.records, ends_context);
}

} // namespace baton
