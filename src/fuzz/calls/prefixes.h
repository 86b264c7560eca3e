#pragma once

#include "fuzz/calls/program.h"
#include "fuzz/dice.h"
#include "model/trace.h"

#include <unordered_map>

namespace baton::fuzz {

/// Short programs that each end in a call which made an access that no earlier call had. Whatever
/// can race with that access has to be added to just such a program.
class Prefixes {
public:
    /// Identifies the code path of a call, by the newest prefix that found any of its accesses. It
    /// tells a call's rare paths from each other and from its usual one.
    using Path = uint32_t;

    /// For a run as find_meetings() takes it, and a program as arrange() does. Returns the path of
    /// each call.
    std::vector<Path> learn(const Program& program, const Trace& trace);

    bool empty() const { return prefixes_.empty(); }

    /// Prefers a prefix that has seldom been extended.
    const Program& take(Dice& dice);

private:
    struct Prefix {
        Program program;
        unsigned turns = 0;
    };

    /// By instruction. Prefixes count from 1, and 0 is for one that has led to none.
    std::unordered_map<uint64_t, Path> known_;
    std::vector<Prefix> prefixes_;
};

} // namespace baton::fuzz
