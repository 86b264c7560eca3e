#pragma once

#include "model/data_races.h"
#include "model/suppressions.h"

namespace baton {

/// Which data races count, as the user has chosen, and whether they fail a run.
struct RaceFilter {
    bool ignores_all = false;
    bool fails_runs = false;
    /// Whether the user has left that open.
    bool is_default = false;
    Suppressions suppressions;
    /// Unless this is empty, only the race with this title counts.
    std::string only_title;

    bool admits(const Trace& trace, const DataRace& race) const;
};

} // namespace baton
