#include "replay/switch_holds.h"

#include "replay/verification.h"

#include <algorithm>

namespace baton {
namespace {

/// Makes the switch's context set the flag when the turn that it was given is over.
void add_release(Resolution& resolution, size_t index, uint32_t flag, RecordIndex next_point,
                 const Trace& attempt) {
    const std::vector<Switch>& switches = resolution.schedule.switches;
    std::vector<PlanAction>& actions = resolution.plan.actions;

    // No point has the empty hash, so that flag is waited for until the context has finished.
    PlanAction release = {BATON_WAKE_BEFORE, switches[index].to, PointHash{}, flag};
    if (switches[index].blocks && next_point != no_record) {
        release.point = attempt[next_point].hash();
        actions.push_back(release);
        return;
    }

    size_t next = index + 1;
    while (next < switches.size() && switches[next].picks) {
        ++next;
    }
    std::optional<size_t> action =
        next < switches.size() ? resolution.switch_actions[next] : std::nullopt;
    if (!action || actions[*action].context != release.context) {
        actions.push_back(release);
        return;
    }

    // The next switch may go back to a held context, so the release has to stand before it.
    release.point = actions[*action].point;
    resolution.switch_actions[next] = actions.size();
    actions.push_back(std::exchange(actions[*action], release));
}

/// The switches whose contexts stand preempted at the record `when`, which is that of the last.
std::vector<PlanAction> standing_preemptions(const Resolution& resolution, size_t last,
                                             RecordIndex when, const Trace& attempt) {
    const std::vector<RecordIndex> records = action_records(resolution.plan, attempt.run());
    std::vector<PlanAction> standing;

    for (size_t index = 0; index <= last; ++index) {
        const size_t number = resolution.switch_actions[index].value_or(0);
        const PlanAction& action = resolution.plan.actions[number];
        const RecordIndex arrival =
            records[number] == no_record ? no_record : attempt.arrival_before(records[number]);
        if (arrival == no_record || action.kind != BATON_SWITCH ||
            action.context == resolution.schedule.switches[last].to) {
            continue;
        }

        const Record& point = attempt[arrival];
        const bool stops_anyway = point.access() == RecordKind::Block ||
                                  (point.access() == RecordKind::End && !point.is_process_exit());
        if (!stops_anyway && attempt.next_point(action.context, records[number]) > when) {
            standing.push_back(action);
        }
    }
    return standing;
}

/// Virtual time passes while a context is held back. The switch's own context may sleep through
/// that, but a time-out or another's sleep must not beat a thread that has work to do.
bool has_outwaited_a_hold(const Trace& trace, RecordIndex from, RecordIndex to, ContextId sleeper) {
    for (RecordIndex index = from; index < std::min(to, trace.size()); ++index) {
        const Record& record = trace[index];
        if (record.cause() != WakeCause::Time) {
            continue;
        }
        if (record.other() != sleeper) {
            return true;
        }

        // A sleep waits on no object, and neither does a join that may give up.
        const RecordIndex block = trace.previous_point(sleeper, index);
        const RecordIndex call = block == no_record ? block : trace.previous_point(sleeper, block);
        if (block == no_record || trace[block].address() != 0 ||
            (call != no_record && trace[call].is_try())) {
            return true;
        }
    }
    return false;
}

bool has_pending_wake_up(const Run& run) {
    return std::ranges::any_of(run.records, [](const Record& record) {
        return record.is(RecordKind::Action) && record.address() == pseudo_address::pending_wake_up;
    });
}

} // namespace

std::optional<Run> hold_behind_switch(Target& target, Resolution& resolution, size_t index,
                                      const Trace& attempt) {
    const Switch& step = resolution.schedule.switches[index];
    const std::optional<size_t> action = resolution.switch_actions[index];
    const RecordIndex when =
        action ? action_records(resolution.plan, attempt.run())[*action] : no_record;
    if (!action || when == no_record || step.picks ||
        attempt[when].result() == ActionResult::Abandoned ||
        verify_each(resolution, attempt)[index].ordering != Ordering::Prevented) {
        return std::nullopt;
    }

    Resolution held = resolution;
    const auto flag =
        static_cast<uint32_t>(resolution.constraints.size() + resolution.held_switches.size());
    if (!held.held_switches.insert(resolution.plan.actions[*action].point).second) {
        return std::nullopt;
    }

    add_release(held, index, flag, attempt.next_point(step.to, when), attempt);
    const size_t first_hold = held.plan.actions.size();
    for (const PlanAction& stop : standing_preemptions(resolution, index, when, attempt)) {
        held.plan.actions.push_back({BATON_WAIT_BEFORE, stop.context, stop.point, flag});
    }
    if (held.plan.actions.size() > BATON_MAX_ACTIONS || flag >= BATON_MAX_FLAGS) {
        resolution.doubt = "the schedule is too long to try the wait out";
        return std::nullopt;
    }

    Run run = target.execute(held.plan);
    if (run.losses.unfinished_runs > 0) {
        resolution.doubt =
            "it was still waiting when a run's time was up, while others kept running";
        return std::nullopt;
    }

    const Trace trace(run, target.code());
    const std::vector<RecordIndex> records = action_records(held.plan, run);
    RecordIndex last_release = when;
    for (size_t hold = first_hold; hold < records.size(); ++hold) {
        last_release = std::max(last_release, records[hold]);
    }
    if (has_outwaited_a_hold(trace, when, last_release, step.to)) {
        return std::nullopt;
    }

    const OrderingResult result = verify_each(held, trace)[index];
    if (result.ordering == Ordering::Forced) {
        resolution = std::move(held);
        return run;
    }

    if (has_pending_wake_up(run)) {
        resolution.doubt_for(pseudo_address::pending_wake_up);
    } else if (result.ordering == Ordering::Stale) {
        resolution.doubt = "a run that tried the wait out went astray: " + result.reason;
    }
    return std::nullopt;
}

} // namespace baton
