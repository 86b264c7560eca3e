#pragma once

#include "model/run.h"

#include <vector>

namespace baton {

struct PlanAction {
    baton_action_kind kind = BATON_SWITCH;
    ContextId context = {};
    PointHash point = {};
    /// The context to switch to, a flag, or a part of the hash of the store to miss.
    uint32_t argument = 0;

    auto operator<=>(const PlanAction&) const = default;
};

/// Passes the baton to a context just before the point.
inline PlanAction switch_at(const Record& point, ContextId to) {
    return {BATON_SWITCH, point.context(), point.hash(), static_cast<uint32_t>(to)};
}

/// Has an atomic access take effect before a store that has been made. With no store, the
/// action is prevented.
inline PlanAction miss_at(ContextId context, PointHash access, PointHash store) {
    return {BATON_MISS, context, access, static_cast<uint32_t>(store)};
}

/// What the runtime obeys in one run. Its points belong to one build.
struct Plan {
    baton_policy policy = BATON_POLICY_DIRECTED;
    ContextId first = {};
    /// A free baton goes to the first of these that can run, else to the lowest that can.
    std::vector<ContextId> order;
    std::vector<PlanAction> actions;
    /// Whether a switch to a context may end its sleep, as if the others had been that late. Only a
    /// target with a clock of its own can obey this.
    bool ends_sleeps = false;
    /// Whether a switch to a context may end its wait for no reason. A schedule has to say so, or a
    /// switch that a fix prevents would seem to work.
    bool may_be_spurious = true;
    /// For an uncontrolled run: how late each context starts.
    std::vector<uint32_t> delays_ns;

    /// For a random policy: see struct baton_plan.
    uint64_t seed = 0;
    uint32_t depth = 0;
    uint32_t steps = 0;
    std::vector<SiteHash> sites;

    bool is_random() const { return policy >= BATON_POLICY_RANDOM_WALK; }
    /// Whether each context runs for as long as it can.
    bool is_serial() const { return policy == BATON_POLICY_DIRECTED && actions.empty(); }

    auto operator<=>(const Plan&) const = default;
};

/// Writes the plan in the runtime's layout.
void encode(const Plan& plan, baton_plan& encoded);

/// The same for what the test reads with baton_input().
void encode(std::string_view input, baton_input& encoded);

/// For a run under a random policy: returns the directed plan that repeats it, and makes the run
/// one of that plan.
Plan make_directed(const Plan& random, Run& run);

/// For each action of the plan, its Action record, or no_record if the run never got there.
std::vector<RecordIndex> action_records(const Plan& plan, const Run& run);

/// The Action records of those that were carried out, in the order of the run.
std::vector<RecordIndex> done_actions(const Plan& plan, const Run& run);

/// What became of an action, given its record or no_record.
ActionResult result_of(const Run& run, RecordIndex action);

/// Whether every action was reached and done, with no loss of control.
bool was_obeyed(const Plan& plan, const Run& run);

/// The switches that took the baton from a context that could have gone on.
size_t count_preemptions(const Run& run);

} // namespace baton
