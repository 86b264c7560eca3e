#include "search/order_search.h"

#include "search/constraint_search.h"
#include "search/switch_holds.h"

#include <utility>

namespace baton {
namespace {

/// The first of the switches that did not go as written, if there is one.
std::optional<size_t> first_departure(const Resolution& resolution, const Trace& trace) {
    const std::vector<OrderingResult> results = verify_each(resolution, trace);
    for (size_t index = 0; index < resolution.schedule.switches.size(); ++index) {
        if (results[index].ordering != Ordering::Forced) {
            return index;
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<Run> search_for_order(Target& target, Resolution& resolution, const Trace& attempt,
                                    const OrderSearchOptions& options, Progress& progress) {
    if (std::exchange(resolution.was_searched, true) || attempt.run().skipped ||
        verify_order(resolution, attempt).ordering == Ordering::Forced) {
        return std::nullopt;
    }

    Resolution improved = resolution;
    std::optional<Run> run;
    const auto latest = [&] {
        return Trace(run ? *run : attempt.run(), target.code());
    };

    std::optional<size_t> departure = first_departure(improved, attempt);
    for (; departure; departure = first_departure(improved, latest())) {
        std::optional<Run> held = hold_behind_switch(target, improved, *departure, latest());
        if (!held) {
            break;
        }
        run = std::move(held);
    }

    if (!departure && !improved.constraints.empty() && improved.missing.empty() &&
        verify_order(improved, latest()).ordering != Ordering::Forced) {
        if (auto met = meet_constraints(target, improved, latest(), options, progress)) {
            run = std::move(met);
        }
    }

    // A failure is never traded for a pass: the schedule may have been kept because it fails.
    if (run && attempt.run().failure && !run->failure) {
        resolution.doubt = "another run comes nearer to the order, but this one failed";
        return std::nullopt;
    }
    resolution = std::move(improved);
    return run;
}

} // namespace baton
