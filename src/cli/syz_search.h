#pragma once

#include "cli/test_options.h"
#include "report/results.h"

namespace baton {

/// A search, and the target that its examples belong to.
struct Search {
    std::unique_ptr<Target> target;
    Exploration exploration;
};

/// Searches each way to race a .syz program, until one fails. The result has the runs of that
/// search, or else of the first that saw a data race, or of the first. `test` then says which.
Search explore_syz_program(TestOptions& test, ExplorationOptions options, Progress& progress);

/// Takes the calls away that a failure of that search does not need, and writes the rest as a test
/// case with its schedule, below `folder`. It sets the exhibit's `test_case`, or else adds a
/// warning.
void write_test_cases(const TestOptions& test, const Findings& findings, const fs::path& folder,
                      Results& results, Progress& progress);

} // namespace baton
