#pragma once

#include "fuzz/calls/program.h"
#include "fuzz/dice.h"
#include "trace/trace.h"

#include <unordered_set>

namespace baton::fuzz {

/// Short programs that each end in a call which made an access that no earlier call had. Whatever
/// can race with that access has to be added to just such a program.
class Stems {
public:
    /// For a run as find_meetings() takes it, and a program as arrange() does.
    void learn(const Program& program, const Trace& trace);

    bool empty() const { return stems_.empty(); }

    /// One that has had few turns.
    const Program& take(Dice& dice);

private:
    struct Stem {
        Program program;
        unsigned turns = 0;
    };

    std::unordered_set<uint64_t> known_;
    std::vector<Stem> stems_;
};

} // namespace baton::fuzz
