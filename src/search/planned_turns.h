#pragma once

#include "model/trace.h"
#include "model/turns.h"
#include "schedule/plan.h"

namespace baton {

/// A turn with what a plan needs in order to ask for it. The minimiser rearranges these.
struct PlannedTurn : Turn {
    /// Where a switch can say who follows. There is none for a spin, or for a kernel's sleep.
    std::optional<PointHash> last_point;
    /// Who followed, if the plan left that open.
    std::optional<ContextId> usual_successor;
};

std::vector<PlannedTurn> planned_turns_of(const Trace& trace);

/// The plan's switches, picks and reorderings that were carried out, in that order.
std::vector<PlanAction> choices_made(const Plan& plan, const Run& run);

/// Where a context stops by itself, and another than before is to follow.
enum class Successors : uint8_t {
    LeaveOpen,
    Choose,
};

/// The plan that gives these turns, as far as one can. It has the other choices of `base`.
Plan plan_for(const std::vector<PlannedTurn>& turns, const Plan& base, Successors successors);

} // namespace baton
