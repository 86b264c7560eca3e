// The C functions in helpers/helpers.c, of which a written test case gets those that it calls.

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
