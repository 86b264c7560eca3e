#pragma once

#include "fixtures/toy_target.h"
#include "search/exploration.h"

#include <cstdlib>
#include <set>

namespace baton {

using Outputs = std::set<std::string>;

inline unsigned seed_count(unsigned usual) {
    return std::getenv("BATON_THOROUGH") == nullptr ? usual : 20 * usual;
}

inline Exploration search_with(Target& target, const ExplorationOptions& options = {}) {
    Progress progress;
    return explore(target, options, progress);
}

inline Outputs outputs_of(const Findings& findings) {
    Outputs outputs;
    for (const Outcome& outcome : findings.outcomes) {
        outputs.insert(outcome.output);
    }
    return outputs;
}

} // namespace baton
