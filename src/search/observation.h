#pragma once

#include "model/conflicts.h"
#include "model/weak_memory/reorderings.h"
#include "search/dpor/backtrack_points.h"
#include "target/target.h"

namespace baton {

/// A run as a strategy sees it: its model, the plan that gave it, and where that could branch.
class Observation {
public:
    /// `code` must outlive it. A random plan is replaced by the directed one that repeats the run.
    Observation(Plan plan, Run run, const CodeMap& code);

    /// Makes the run.
    Observation(Target& target, const Plan& plan)
        : Observation(plan, target.execute(plan), target.code()) {}

    const Plan& plan() const { return plan_; }
    const Run& run() const { return run_; }
    const Trace& trace() const { return trace_; }

    /// Records, sorted, whose order is to matter whatever they touch. Add them before asking more.
    void add_conflicting(std::span<const RecordIndex> records);
    std::span<const RecordIndex> conflicting() const { return conflicting_; }

    const BacktrackPoints& backtracks() const;
    const std::vector<Reversible>& reversible() const;
    const PossibleReorderings& reorderings() const;

    /// Whether any events conflict, work was cancelled, or a context blocked on an object.
    bool has_communication() const;

private:
    Run run_;
    Plan plan_;
    Trace trace_;
    std::vector<RecordIndex> conflicting_;
    mutable std::optional<BacktrackPoints> backtracks_;
    mutable std::optional<std::vector<Reversible>> reversible_;
    mutable std::optional<PossibleReorderings> reorderings_;
};

} // namespace baton
