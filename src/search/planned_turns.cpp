#include "search/planned_turns.h"

#include <algorithm>

namespace baton {
namespace {

bool keeps_baton(const PlanAction& action) {
    return action.kind == BATON_PICK || action.kind == BATON_MISS;
}

} // namespace

std::vector<PlannedTurn> planned_turns_of(const Trace& trace) {
    std::vector<PlannedTurn> turns;
    for (const Turn& turn : trace.turns().all()) {
        const Record* last = nullptr;
        std::optional<PointHash> planned_at;
        for (RecordIndex index = turn.begin; index < turn.end; ++index) {
            if (trace[index].is_point() || trace[index].is(RecordKind::Arrive)) {
                last = &trace[index];
            } else if (trace[index].is(RecordKind::Action) && last != nullptr) {
                planned_at = last->hash();
            }
        }

        PlannedTurn& planned = turns.emplace_back(PlannedTurn{turn});
        if (turn.reason == Reason::None) {
            continue;
        }

        const bool is_preempted = last != nullptr && is_preemption(turn.reason);
        if (is_preempted || (last != nullptr && last->ends_turn())) {
            planned.last_point = last->hash();
        }
        if (!is_preempted && (last == nullptr || planned_at != last->hash())) {
            planned.usual_successor = trace[turn.last()].other();
        }
    }
    return turns;
}

std::vector<PlanAction> choices_made(const Plan& plan, const Run& run) {
    std::vector<PlanAction> done;
    for (const RecordIndex index : done_actions(plan, run)) {
        const PlanAction& action = plan.actions[run.records[index].action_number()];
        if (action.kind == BATON_SWITCH || keeps_baton(action)) {
            done.push_back(action);
        }
    }
    return done;
}

Plan plan_for(const std::vector<PlannedTurn>& turns, const Plan& base, Successors successors) {
    Plan plan = {.first = turns.empty() ? base.first : turns.front().context, .order = base.order};
    std::vector<ContextId> followers;

    for (size_t index = 0; index + 1 < turns.size(); ++index) {
        const PlannedTurn& turn = turns[index];
        const ContextId next = turns[index + 1].context;
        const bool is_new = successors == Successors::Choose && turn.usual_successor != next;
        if (next == turn.context || (turn.usual_successor && !is_new)) {
            continue;
        }

        if (turn.last_point) {
            plan.actions.push_back(
                {BATON_SWITCH, turn.context, *turn.last_point, static_cast<uint32_t>(next)});
        } else if (std::ranges::find(followers, next) == followers.end()) {
            followers.push_back(next);
        }
    }

    for (const ContextId follower : followers) {
        std::erase(plan.order, follower);
    }
    plan.order.insert(plan.order.begin(), followers.begin(), followers.end());

    std::ranges::copy_if(base.actions, std::back_inserter(plan.actions), keeps_baton);
    return plan;
}

} // namespace baton
