#pragma once

#include "failure/failure.h"
#include "symbols/symbols.h"

#include <optional>
#include <span>
#include <string_view>

namespace baton {

/// The first report in what a kernel printed during one run, if there is one. `console` may be cut
/// short or hold anything at all; the title and the report are safe to print.
std::optional<Failure> read_kernel_failure(std::string_view console, const Symbols& symbols);

} // namespace baton
