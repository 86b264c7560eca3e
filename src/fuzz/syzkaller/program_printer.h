#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz::syzlang {

/// A line for each call, as a .syz file has it.
std::vector<std::string> print_calls(const Program& program);

} // namespace baton::fuzz::syzlang
