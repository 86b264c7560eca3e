#pragma once

#include "model/code_map.h"

namespace baton {

/// How the analysis treats Linux's functions.
std::vector<Rule> linux_rules();

} // namespace baton
