// What a program of syzkaller's needs done before its first call. Each is a function in
// guest/helpers/.

#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz {

/// A program with any of these has its mounts to itself.
constexpr std::string_view mounting_calls = "*mount*";

enum class Thoroughness : uint8_t {
    /// For a test case, whose runs all have to start alike.
    Full,
    /// For a campaign. A namespace takes as long as a hundred runs, so only a program gets one that
    /// could spoil the runs of others.
    Quick,
};

/// The functions' names, in their order.
std::vector<std::string_view> preparations_for(const Program& program, Thoroughness thoroughness);

} // namespace baton::fuzz
