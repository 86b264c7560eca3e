#pragma once

#include "cli/test_options.h"
#include "fuzz/calls/description.h"

namespace baton {

/// Runs a test case on the kernel, and returns the inputs that come nearest to its calls: one in
/// which they follow each other, and one in which they race.
std::vector<std::string> inputs_from_seed(TestOptions test, const fuzz::Descriptions& all,
                                          Progress& progress);

} // namespace baton
