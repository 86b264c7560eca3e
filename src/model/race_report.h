#pragma once

#include "model/call_tree.h"
#include "model/data_races.h"

namespace baton {

/// Its title names what is raced on and the two functions, and its report has both stacks.
Failure describe_race(const CallTree& calls, const DataRace& race);

/// For a run whose failure is a data race: that race.
std::optional<DataRace> find_failing_race(const CallTree& calls);

/// "atomic write `flag` in publish (queue.c:12)". It also takes a fence.
std::string describe_access(const CallTree& calls, RecordIndex point);

} // namespace baton
