#include "model/race_report.h"

#include "support/text.h"

#include <fmt/format.h>
#include <set>

namespace baton {
namespace {

std::string object_of(const CallTree& calls, RecordIndex point) {
    const Trace& trace = calls.trace();
    std::string field = calls.field_of(point);
    return field.empty() ? trace.code().symbols().variable_at(trace[point].address()).value_or("")
                         : field;
}

std::string side_of(const CallTree& calls, RecordIndex point) {
    return fmt::format("{}: {} of {}\n{}", context_label(calls.trace()[point].context()),
                       calls.trace().describe_kind(point),
                       counted(calls.trace()[point].size(), "byte"), calls.stack_of(point));
}

} // namespace

std::string describe_access(const CallTree& calls, RecordIndex point) {
    const std::string object = object_of(calls, point);
    const std::string function = calls.function_of(point);
    return calls.trace().describe_kind(point) + (object.empty() ? "" : " " + object) +
           (function.empty() ? "" : fmt::format(" in {} ({})", function, calls.location_of(point)));
}

Failure describe_race(const CallTree& calls, const DataRace& race) {
    // Sorted, so that either order of the two has the same title.
    std::set<std::string> objects = {object_of(calls, race.first), object_of(calls, race.second)};
    std::set<std::string> functions = {calls.function_of(race.first),
                                       calls.function_of(race.second)};
    objects.erase("");
    functions.erase("");

    std::string title = "data race";
    title += objects.empty() ? "" : " on " + *objects.begin();
    title += functions.empty() ? "" : fmt::format(" in {}", fmt::join(functions, " and "));
    return {.kind = "data-race",
            .title = printable(title),
            .report =
                printable(fmt::format("Nothing orders these two accesses.\n\n{}\n{}",
                                      side_of(calls, race.first), side_of(calls, race.second)))};
}

} // namespace baton
