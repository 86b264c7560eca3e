#pragma once

#include "model/run.h"

#include <string>
#include <vector>

namespace baton {

/// Takes a run of guest/self_test.c, and returns a sentence for each exercise that lacks a record.
std::vector<std::string> unmet_expectations(const Run& run);

} // namespace baton
