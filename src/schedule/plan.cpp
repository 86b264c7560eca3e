#include "schedule/plan.h"

#include "model/decisions.h"
#include "runtime/core/steps.h"
#include "support/error.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

void encode_sites(const Plan& plan, baton_plan& encoded) {
    std::ranges::fill(encoded.sites, 0);
    for (const SiteHash site : plan.sites) {
        for (const unsigned which : {0, 1}) {
            const uint32_t bit = baton_site_bit(static_cast<uint64_t>(site), which);
            encoded.sites[bit / 8] |= static_cast<uint8_t>(1 << (bit % 8));
        }
    }
}

} // namespace

void encode(const Plan& plan, baton_plan& encoded) {
    if (plan.actions.size() > BATON_MAX_ACTIONS || plan.order.size() > BATON_MAX_CONTEXTS) {
        throw bad_input(fmt::format("the schedule needs {} actions, and a run can have {}",
                                    plan.actions.size(), BATON_MAX_ACTIONS),
                        "A switch is one action and a constraint two. Remove some.");
    }

    encoded.policy = plan.policy;
    encoded.first = static_cast<uint16_t>(plan.first);
    encoded.order_count = static_cast<uint16_t>(plan.order.size());
    encoded.action_count = static_cast<uint32_t>(plan.actions.size());
    encoded.seed = plan.seed;
    encoded.depth = plan.depth;
    encoded.steps = plan.steps;
    if (plan.is_random()) {
        encode_sites(plan, encoded);
    }

    for (size_t index = 0; index < plan.order.size(); ++index) {
        encoded.order[index] = static_cast<uint16_t>(plan.order[index]);
    }
    for (size_t index = 0; index < BATON_MAX_CONTEXTS; ++index) {
        encoded.delay_ns[index] = index < plan.delays_ns.size() ? plan.delays_ns[index] : 0;
    }
    for (size_t index = 0; index < plan.actions.size(); ++index) {
        const PlanAction& action = plan.actions[index];
        encoded.actions[index] = {.point = static_cast<uint64_t>(action.point),
                                  .context = static_cast<uint16_t>(action.context),
                                  .kind = static_cast<uint16_t>(action.kind),
                                  .argument = action.argument};
    }
}

void encode(std::string_view input, baton_input& encoded) {
    encoded.size = static_cast<uint32_t>(
        input.copy(reinterpret_cast<char*>(encoded.bytes), sizeof encoded.bytes));
    encoded.read = 0;
}

Plan make_directed(const Plan& random, Run& run) {
    Plan plan = {.first = random.first};
    for (const Decision& decision : turn_decisions_into_actions(run)) {
        plan.actions.push_back({decision.picks ? BATON_PICK : BATON_SWITCH, decision.context,
                                decision.point, static_cast<uint32_t>(decision.to)});
    }
    return plan;
}

std::vector<RecordIndex> action_records(const Plan& plan, const Run& run) {
    std::vector<RecordIndex> found(plan.actions.size(), no_record);
    for (RecordIndex index = 0; !found.empty() && index < run.records.size(); ++index) {
        const Record& record = run.records[index];
        if (record.is(RecordKind::Action) && record.action_number() < found.size()) {
            found[record.action_number()] = index;
        }
    }
    return found;
}

std::vector<RecordIndex> done_actions(const Plan& plan, const Run& run) {
    std::vector<RecordIndex> done = action_records(plan, run);
    std::erase_if(done,
                  [&](RecordIndex action) { return result_of(run, action) != ActionResult::Done; });
    std::ranges::sort(done);
    return done;
}

ActionResult result_of(const Run& run, RecordIndex action) {
    return action == no_record ? ActionResult::None : run.records[action].result();
}

bool was_obeyed(const Plan& plan, const Run& run) {
    return run.losses.kept_control() && done_actions(plan, run).size() == plan.actions.size();
}

size_t count_preemptions(const Run& run) {
    return static_cast<size_t>(std::ranges::count_if(run.records, is_preemption, &Record::reason));
}

} // namespace baton
