#include "replay/constraints.h"

#include "schedule/matching.h"
#include "schedule/short_forms.h"

#include <algorithm>

namespace baton {
namespace {

RecordIndex find_record(const Trace& trace, ContextId context, PointHash point, bool is_arrival) {
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        const Record& record = trace[index];
        if (record.hash() == point && record.context() == context &&
            (is_arrival ? record.is(RecordKind::Arrive) : record.is_point())) {
            return index;
        }
    }
    return no_record;
}

/// For a point whose instruction the run does not have: another thread may have done the job, or
/// the compiler may have copied the statement.
RecordIndex find_elsewhere(const CallTree& calls, const Name& written, const Name& found,
                           const Clues& clues, RecordIndex other_point) {
    if (written.short_form.empty()) {
        const std::vector<RecordIndex> points = match_name(calls, found, clues);
        const bool is_same = points.size() == 1 && calls.location_of(points[0]) == clues.location;
        return is_same ? points[0] : no_record;
    }

    const ShortForm form = parse_short_form(written.short_form);
    std::vector<RecordIndex> points = match_short_form(calls, form, {});
    if (points.size() > 1 && other_point != no_record) {
        points = match_short_form(calls, form, calls.trace()[other_point].context());
    }
    return points.size() == 1 && points[0] != other_point ? points[0] : no_record;
}

} // namespace

bool leaves_thread_open(const Name& written) {
    return !written.short_form.empty() && !parse_short_form(written.short_form).context;
}

ConstraintRecords locate(const CallTree& calls, const Constraint& written, const Constraint& found,
                         PointHash first, PointHash then) {
    ConstraintRecords records = {find_point(calls.trace(), found.first.context, first),
                                 find_point(calls.trace(), found.then.context, then)};
    if (records.first == no_record) {
        records.first =
            find_elsewhere(calls, written.first, found.first, found.first_clues, records.then);
    }
    if (records.then == no_record) {
        records.then =
            find_elsewhere(calls, written.then, found.then, found.then_clues, records.first);
    }
    return records;
}

RecordIndex find_point(const Trace& trace, ContextId context, PointHash point) {
    return find_record(trace, context, point, false);
}

RecordIndex find_arrival(const Trace& trace, ContextId context, PointHash point) {
    return find_record(trace, context, point, true);
}

RecordIndex end_of_point(const Trace& trace, RecordIndex point) {
    if (point == no_record || !trace[point].is(RecordKind::Lock) || trace[point].is_try()) {
        return point;
    }

    for (RecordIndex index = point + 1; index < trace.size(); ++index) {
        const Record& record = trace[index];
        const bool has_lock =
            record.is(RecordKind::Acquired) && record.address() == trace[point].address();
        const bool has_gone_on =
            (record.is_point() || record.is(RecordKind::Arrive)) && !record.is_inside_lock();
        if (record.context() == trace[point].context() && (has_lock || has_gone_on)) {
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
        return (record.is(RecordKind::Finish) && record.context() == constraint.then.context) ||
               (record.is(RecordKind::Cancelled) && record.other() == constraint.then.context);
    };
    const Run& run = trace.run();
    return run.failure && records.first != no_record && run.losses.records == 0 &&
           std::ranges::none_of(run.records, ends_context);
}

} // namespace baton
