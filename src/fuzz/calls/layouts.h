#pragma once

#include "fuzz/calls/description.h"

namespace baton::fuzz {

/// Fills in the numbers of calls, the values of constants and the places of fields. The C compiler
/// works them out into an object file, of which nothing is run.
void find_layouts(Descriptions& all, const std::vector<std::string>& compiler_flags);

/// As a C string literal.
std::string c_string(std::string_view bytes);

} // namespace baton::fuzz
