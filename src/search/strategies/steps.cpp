#include "search/strategies/steps.h"

namespace baton {

void Steps::learn(const Observation& seen, Focus& focus) {
    const Trace& trace = seen.trace();
    const ConflictIndex& events = seen.trace().conflicts();
    focus.look_through(trace);

    const auto add = [&](RecordIndex point) {
        if (point != no_record && focus.has(trace, point)) {
            sites_.insert(trace.site_of(point));
        }
    };

    // A run has room for only so many decisions, and those on routine would use them up.
    const auto is_routine = [&](RecordIndex point) {
        return !focus.is_set() && trace.is_routine(point);
    };

    for (const Event& event : events.all()) {
        if (event.contested && trace[event.record].is_point() && !is_routine(event.record)) {
            add(event.record);
        }
    }
    for (const Reversible& race : seen.reversible()) {
        if (!is_routine(race.earlier)) {
            add(seen.backtracks().stop_before(race.earlier));
        }
    }

    // Without this, all the threads that one starts would begin together.
    uint32_t steps = 0;
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        if (trace[index].is(RecordKind::Spawn) ||
            (trace[index].is(RecordKind::Queue) &&
             trace.kind_of(trace.child_of(index).value_or(ContextId{})) == ContextKind::Task)) {
            add(index);
        }
        steps += trace[index].is_point() && has(trace.site_of(index)) ? 1 : 0;
    }
    most_steps_ = std::max(most_steps_, steps);
}

Plan Steps::plan(baton_policy policy, uint64_t seed) const {
    return {.policy = policy,
            .seed = seed,
            .steps = most_steps_,
            .sites = {sites_.begin(), sites_.end()}};
}

} // namespace baton
