#pragma once

#include "search/strategy.h"

namespace baton {

/// Runs the plans of a strategy that orders only threads, and after them those that turn round each
/// conflict with deferred work that any run has shown.
std::unique_ptr<Strategy> with_reversals(std::unique_ptr<Strategy> threads);

} // namespace baton
