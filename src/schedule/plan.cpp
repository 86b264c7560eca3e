#include "schedule/plan.h"

#include "runtime/core/steps.h"
#include "support/error.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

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

/// A decision that follows its point has no BATON_ARRIVE yet.
void add_arrival(std::vector<Record>& records, const Record& decision) {
    const auto latest = std::find_if(records.rbegin(), records.rend(), [&](const Record& record) {
        return record.context == decision.context &&
               (is_point(record) || record.kind == BATON_ARRIVE);
    });
    if (latest == records.rend() || latest->kind == BATON_ARRIVE) {
        return;
    }

    const auto earlier = std::find_if(latest + 1, records.rend(), [&](const Record& record) {
        return record.context == decision.context &&
               (is_point(record) || record.kind == BATON_ARRIVE);
    });
    if (earlier == records.rend() || earlier->point != decision.point) {
        Record arrival = *latest;
        arrival.value = std::exchange(arrival.kind, BATON_ARRIVE);
        records.insert(latest.base() - 1, arrival);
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
    std::vector<Record> records;
    records.reserve(run.records.size());

    for (const Record& record : run.records) {
        if (record.kind != BATON_DECISION) {
            records.push_back(record);
        } else if (plan.actions.size() < BATON_MAX_ACTIONS) {
            add_arrival(records, record);
            records.push_back({.kind = BATON_ACTION,
                               .context = record.context,
                               .size = BATON_DONE,
                               .value = plan.actions.size()});
            plan.actions.push_back({static_cast<baton_action_kind>(record.size), context_of(record),
                                    PointHash{record.point}, static_cast<uint32_t>(record.value)});
        }
    }
    run.records = std::move(records);

    if (plan.actions.size() == BATON_MAX_ACTIONS) {
        run.notes.push_back(fmt::format("A random run made the {} switches that a schedule can "
                                        "hold, and went on without any. `pct` makes far fewer.",
                                        BATON_MAX_ACTIONS));
    }
    return plan;
}

std::vector<RecordIndex> action_records(const Plan& plan, const Run& run) {
    std::vector<RecordIndex> found(plan.actions.size(), no_record);
    for (RecordIndex index = 0; index < run.records.size(); ++index) {
        const Record& record = run.records[index];
        if (record.kind == BATON_ACTION && record.value < found.size()) {
            found[record.value] = index;
        }
    }
    return found;
}

bool was_obeyed(const Plan& plan, const Run& run) {
    return run.losses.kept_control() &&
           std::ranges::all_of(action_records(plan, run), [&](RecordIndex index) {
               return index != no_record && run.records[index].size == BATON_DONE;
           });
}

size_t count_preemptions(const Run& run) {
    return static_cast<size_t>(std::ranges::count_if(run.records, [](const Record& record) {
        return record.kind == BATON_HAND_OVER &&
               (record.size == BATON_REASON_SWITCH || record.size == BATON_REASON_WAIT);
    }));
}

} // namespace baton
