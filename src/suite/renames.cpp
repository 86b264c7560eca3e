#include "suite/renames.h"

#include "replay/replay.h"
#include "schedule/matching.h"

namespace baton {
namespace {

/// Returns whether it changed the name.
bool follow(const CallTree& calls, Name& name, Clues& clues) {
    if (!name.short_form.empty() || !match_name(calls, name, clues).empty()) {
        return false;
    }

    const std::vector<RecordIndex> nearest = nearest_to(calls, name, clues);
    if (nearest.size() != 1) {
        return false;
    }

    name = calls.name_of(nearest.front());
    clues = clues_for(calls, nearest.front());
    return true;
}

/// Of the switches only the first that is missing, since the run took another way after it.
bool follow_missing(const CallTree& calls, const Resolution& resolution, Schedule& schedule) {
    for (size_t index = 0; index < schedule.switches.size(); ++index) {
        Switch& step = schedule.switches[index];
        if (!resolution.switch_actions[index]) {
            Clues clues = {step.location, step.statement};
            bool changed = follow(calls, step.before, clues);
            changed |= step.misses && follow(calls, step.misses->name, step.misses->clues);
            step.location = clues.location;
            step.statement = clues.statement;
            return changed;
        }
    }

    bool changed = false;
    for (Constraint& constraint : schedule.constraints) {
        changed |= follow(calls, constraint.first, constraint.first_clues);
        changed |= follow(calls, constraint.then, constraint.then_clues);
    }
    return changed;
}

} // namespace

std::optional<Schedule> follow_renames(Target& target, Schedule schedule) {
    const size_t points = schedule.switches.size() + 2 * schedule.constraints.size();

    for (size_t round = 0; round <= points; ++round) {
        const Resolution resolution = resolve(target, schedule);
        const Run run = target.execute(resolution.plan);
        const Trace trace(run, target.code());
        const CallTree& calls = trace.calls();
        schedule = resolution.schedule;

        if (verify_order(resolution, trace).ordering != Ordering::Stale) {
            describe_starts(schedule, calls);
            return schedule;
        }
        if (!follow_missing(calls, resolution, schedule)) {
            break;
        }
    }
    return std::nullopt;
}

} // namespace baton
