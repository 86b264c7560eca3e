#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz {

/// The C test case that makes the same calls as the program, with `remark` at its top.
std::string write_test_case(const Program& program, const Descriptions& all,
                            std::string_view remark);

/// The headers that it includes, each once.
std::vector<Header> headers_of(const Program& program, const Descriptions& all);

} // namespace baton::fuzz
