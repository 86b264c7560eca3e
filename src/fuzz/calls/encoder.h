#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz {

/// The steps of guest/calls.h, or nothing if they or their memory would not fit. A program that is
/// no race has a mark before each call and before its releases, and prints how each call went.
std::optional<std::string> encode(const Program& program, const Descriptions& all);

/// With its releases: at the end of a race, and else in the thread, where they are traced.
Program completed(const Program& program, const Descriptions& all);

/// Nothing for a pseudo-call that the guest does not have.
std::optional<uint64_t> number_in_guest(const CallType& type);

} // namespace baton::fuzz
