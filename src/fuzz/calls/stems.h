#pragma once

#include "fuzz/calls/program.h"
#include "fuzz/dice.h"
#include "trace/trace.h"

#include <unordered_map>

namespace baton::fuzz {

/// Short programs that each end in a call which made an access that no earlier call had. Whatever
/// can race with that access has to be added to just such a program.
class Stems {
public:
    /// The number of the last stem to be found of those whose accesses a call makes. It tells a
    /// call's rare paths from each other and from its usual one.
    using Path = uint32_t;

    /// For a run as find_meetings() takes it, and a program as arrange() does. Returns the path of
    /// each call.
    std::vector<Path> learn(const Program& program, const Trace& trace);

    bool empty() const { return stems_.empty(); }

    /// One that has had few turns.
    const Program& take(Dice& dice);

private:
    struct Stem {
        Program program;
        unsigned turns = 0;
    };

    /// By instruction. Stems count from 1, and 0 is for one that has led to none.
    std::unordered_map<uint64_t, Path> known_;
    std::vector<Stem> stems_;
};

} // namespace baton::fuzz
