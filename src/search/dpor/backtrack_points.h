#pragma once

#include "model/readiness.h"
#include "schedule/plan.h"

#include <memory>

namespace baton {

/// A plan that follows an earlier run up to some place, and there does something else.
struct Branch {
    /// What that run did. The branch keeps the first `kept` actions.
    std::shared_ptr<const Plan> base;
    uint16_t kept = 0;
    /// Nothing if it only has another context go first.
    std::optional<PlanAction> action;
    ContextId first = {};
    uint16_t preemptions = 0;
    /// Equal for equal plans.
    uint64_t identity = 0;

    size_t switches() const { return kept + (action ? 1 : 0); }
    Plan plan() const;
};

/// The turns of one run, and its backtrack points: the places at which another context could have
/// run instead. From these it makes the plans that branch off there.
class BacktrackPoints {
public:
    /// A place at which the baton could have gone to another context.
    struct Fork {
        /// What comes before this record stays.
        RecordIndex place = 0;
        /// Where the switch is. There is none at the start of a run.
        std::optional<std::pair<ContextId, PointHash>> point;
        /// The context that the switch would stop, if that could go on.
        std::optional<ContextId> stopped;
        bool preempts = false;
    };

    struct Turn {
        ContextId context;
        RecordIndex begin;
        RecordIndex end;
        /// Where another context could have had this turn. It has none if it has no point.
        std::optional<Fork> entry;
    };

    /// For `conflicting`, see Observation.
    BacktrackPoints(const Plan& plan, const Trace& trace, const Readiness& readiness,
                    std::span<const RecordIndex> conflicting = {});

    const Turn& turn_at(RecordIndex record) const;

    /// The start of the context's first turn after the record, or no_record.
    RecordIndex next_turn(size_t context, RecordIndex record) const;

    /// The last point of its turn, up to the record, at which a context can be preempted.
    RecordIndex stop_before(RecordIndex record) const;
    Fork preemption_at(RecordIndex point) const;

    /// Where the plan's action was reached, or failed to pass the baton.
    Fork fork_of(const PlanAction& action, RecordIndex its_record) const;

    const Readiness::State& state_at(const Fork& fork) const {
        return readiness_.before(fork.place);
    }

    /// Nothing if the context could not take the baton there.
    std::optional<Branch> switch_to(const Fork& fork, size_t context) const;

    /// For a BATON_OPTION.
    Branch pick(RecordIndex option) const;

    /// The plans that would only ask for what this run did anyway.
    std::vector<uint64_t> identities_taken() const;

    /// Whether the context is in the sleep set at this fork.
    bool is_asleep(const Fork& fork, size_t context) const;
    bool stands_before_unlock(const Fork& fork, size_t context) const;

private:
    /// A sleep-set entry. Nothing between `arrival` and `woken` conflicts with the preempted
    /// context's next point, so switching back to it there would be redundant.
    struct Sleep {
        RecordIndex arrival;
        RecordIndex woken;
    };

    void find_actions(const Plan& plan);
    void find_turns();
    void find_costs();
    std::optional<Fork> entry_of(size_t turn) const;
    RecordIndex first_stop(const Turn& turn) const;
    bool has_given_way(size_t context, RecordIndex place) const;
    const Sleep* sleep_at(const Fork& fork, size_t context) const;
    Branch branch_at(RecordIndex place, const PlanAction& action, bool preempts) const;

    const Trace& trace_;
    const Readiness& readiness_;
    std::span<const RecordIndex> conflicting_;
    std::shared_ptr<Plan> done_;
    /// For each action that was done, its record. The two others have an entry for each count.
    std::vector<RecordIndex> action_places_;
    std::vector<uint64_t> identities_;
    std::vector<uint16_t> preemptions_;

    std::vector<Turn> turns_;
    std::vector<std::vector<uint32_t>> turns_by_context_;
    mutable std::unordered_map<uint32_t, std::optional<Sleep>> sleeps_;
};

/// The plan in which the first thread starts, and nothing is switched.
Branch plain_branch(ContextId first = {});

} // namespace baton
