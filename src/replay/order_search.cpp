#include "replay/order_search.h"

#include "replay/constraint_search.h"
#include "replay/constraints.h"
#include "replay/switch_holds.h"

#include <algorithm>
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

/// Whether the run failed while a context was held back and virtual time had passed for that. A
/// test that gives up polling for the held thread has failed only through Baton.
bool has_failed_by_a_hold(const Plan& plan, const Trace& trace) {
    const std::vector<RecordIndex> results = action_records(plan, trace.run());
    const std::span<const Record> records = trace.run().records;

    for (size_t index = 0; trace.run().failure && index < plan.actions.size(); ++index) {
        const PlanAction& action = plan.actions[index];
        const RecordIndex arrival = action.kind == BATON_WAIT_BEFORE
                                        ? find_arrival(trace, action.context, action.point)
                                        : no_record;
        const auto is_by_time = [](const Record& record) {
            return record.cause() == WakeCause::Time;
        };
        if (arrival != no_record &&
            std::ranges::any_of(
                records.first(std::min(results[index], trace.size())).subspan(arrival),
                is_by_time)) {
            return true;
        }
    }
    return false;
}

/// Makes the constraints' actions do nothing, and keeps the places of the others.
void drop_holds(Resolution& resolution) {
    for (std::optional<PlannedConstraint>& constraint : resolution.constraints) {
        if (constraint && constraint->wait) {
            resolution.plan.actions[*constraint->wait].point = {};
            constraint->wait.reset();
        }
    }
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

    const bool is_failure_batons = has_failed_by_a_hold(resolution.plan, attempt);
    if (is_failure_batons && !run) {
        drop_holds(resolution);
        resolution.doubt = "holding a thread back for longer only makes another give up waiting";
        return target.execute(resolution.plan);
    }

    // A failure is never traded for a pass: the schedule may have been kept because it fails.
    if (run && attempt.run().failure && !is_failure_batons && !run->failure) {
        resolution.doubt = "another run comes nearer to the order, but this one failed";
        return std::nullopt;
    }
    resolution = std::move(improved);
    return run;
}

} // namespace baton
