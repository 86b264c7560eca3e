#pragma once

#include "model/trace.h"

namespace baton {

/// Where two runs of one plan first go different ways, in words. Nothing if their points are the
/// same.
std::optional<std::string> first_difference(const Trace& one, const Trace& other);

} // namespace baton
