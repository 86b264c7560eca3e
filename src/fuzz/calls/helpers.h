// The C functions in guest/helpers/, which a test case needs that is written from a program of
// syzkaller's. It gets the functions that it calls, each with the lines above it, so a header
// stands above every function that needs it.
//
// A function whose name starts with syz_ is a pseudo-call: one that programs use like a system
// call, and that syzkaller carries out in user space.

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace baton::fuzz {

/// The definitions that `source` needs, with their headers. Empty if it calls none.
std::string helpers_for(std::string_view source);

/// How many arguments the helper of this name takes, if there is one.
std::optional<size_t> arity_of_helper(std::string_view name);

} // namespace baton::fuzz
