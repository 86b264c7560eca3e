#include "model/divergence.h"

#include "model/race_report.h"

#include <fmt/core.h>

namespace baton {
namespace {

RecordIndex point_from(const Trace& trace, RecordIndex index) {
    while (index < trace.size() && !trace[index].is_point()) {
        ++index;
    }
    return index;
}

std::string describe(const Trace& trace, RecordIndex point) {
    if (point == trace.size()) {
        return "the end of the run";
    }
    return context_label(trace[point].context()) + ": " + describe_access(trace.calls(), point);
}

} // namespace

std::optional<std::string> first_difference(const Trace& one, const Trace& other) {
    RecordIndex here = point_from(one, 0);
    RecordIndex there = point_from(other, 0);
    RecordIndex last_common = no_record;

    while (here < one.size() && there < other.size() && one[here].hash() == other[there].hash()) {
        last_common = here;
        here = point_from(one, here + 1);
        there = point_from(other, there + 1);
    }

    // Where a trace fills up also depends on records that are no points.
    const auto is_cut_off = [](const Trace& trace, RecordIndex point) {
        return point == trace.size() && trace.run().losses.records > 0;
    };
    if ((here == one.size() && there == other.size()) || is_cut_off(one, here) ||
        is_cut_off(other, there)) {
        return std::nullopt;
    }

    return fmt::format("\n  after:    {}\n  one had:  {}\n  another:  {}",
                       last_common == no_record ? "the start" : describe(one, last_common),
                       describe(one, here), describe(other, there));
}

} // namespace baton
