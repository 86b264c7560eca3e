#pragma once

#include "fuzz/calls/program.h"

#include <map>

namespace baton::fuzz {

/// Counts how often each call has run after each other one. Two calls can be seen to meet only in a
/// program that has both, so the generator prefers pairs that have not run yet.
class CallPairCounts {
public:
    void note(const Program& program);

    /// Draws a few calls, and takes the one that has least often followed the program's.
    const CallType& choose(const std::function<const CallType&()>& draw,
                           const Program& program) const;

private:
    double novelty_of(const CallType* call, const Program& program) const;

    std::map<std::pair<const CallType*, const CallType*>, unsigned> counts_;
};

} // namespace baton::fuzz
