#pragma once

#include "report/results.h"
#include "suite/discovery.h"

#include <map>

namespace baton {

struct SuiteOptions {
    /// The budget of each search, and the fewest preemptions that it goes to.
    ExplorationOptions search;
    /// For the failures that a search finds.
    fs::path folder;
    bool update = false;
};

/// What came of one entry.
struct Judgement {
    Entry entry;
    ExitStatus status = ExitStatus::Pass;
    /// Why, in sentences.
    std::vector<std::string> reasons;
    std::vector<std::string> warnings;

    /// Of the replay, if there was one.
    std::optional<OrderingResult> order;
    /// Of the search, if there was one.
    std::optional<Coverage> coverage;
    uint64_t runs = 0;

    /// It may be the one that was expected.
    std::optional<Failure> failure;
    Exhibit exhibit;

    /// Failures that a search saw, and that did not come again from a fresh start.
    std::vector<std::pair<Failure, Exhibit>> unconfirmed;
    /// It could not be run, as the kernel under test does not get that far.
    bool has_unusable_kernel = false;
    /// It was not run, or has told CTest that it cannot run here. Its status is that of a pass.
    bool is_skipped = false;
    bool updated = false;
    double seconds = 0;
};

/// A test that is ready to run, with the searches that its entries have needed so far.
struct OpenTest {
    fs::path path;
    Settings settings;
    Surroundings surroundings;
    std::unique_ptr<Target> target;
    /// The schedules of this test that expect a failure.
    std::vector<const Schedule*> known_bugs;
    std::map<std::optional<unsigned>, Exploration> searches;
};

/// Replays the entry of `judgement`, searches if that settles nothing, and fills in the rest.
void judge_entry(Judgement& judgement, OpenTest& test, const SuiteOptions& options,
                 Progress& progress);

} // namespace baton
