#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz {

/// The C test case that makes the same calls as the program, with `remark` at its top.
std::string write_test_case(const Program& program, const Descriptions& all,
                            std::string_view remark);

/// For calls that are all in thread 1: one with a mark before each, which ends by printing a line
/// with each one's errno, or 0.
std::string write_trial(const Program& program, const Descriptions& all);

/// The headers that it includes, each once.
std::vector<Header> headers_of(const Program& program, const Descriptions& all);

} // namespace baton::fuzz
