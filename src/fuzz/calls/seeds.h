#pragma once

#include "fuzz/calls/program.h"
#include "runtime/abi.h"

#include <set>

namespace baton::fuzz {

struct Seed {
    Program program;
    /// The numbers of the system calls that no description fits.
    std::set<uint64_t> unknown;
};

/// The program that comes nearest to the calls which a test has made. Threads after the first
/// become the second.
Seed fit_calls(std::span<const baton_logged_call> calls, const Descriptions& all);

} // namespace baton::fuzz
