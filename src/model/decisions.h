#pragma once

#include "model/run.h"

namespace baton {

/// What a random policy has done at a point: it passed the baton, or picked a waiter.
struct Decision {
    ContextId context;
    PointHash point;
    ContextId to;
    bool picks;
};

/// Makes a random run look like one whose plan had an action for each decision, and returns those.
/// It drops the decisions for which a plan has no room.
std::vector<Decision> turn_decisions_into_actions(Run& run);

} // namespace baton
