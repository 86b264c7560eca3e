#pragma once

#include "failure/given_report.h"
#include "search/findings.h"
#include "search/jobs.h"
#include "search/reported_race.h"
#include "search/strategy.h"
#include "support/progress.h"
#include "target/target.h"

namespace baton {

/// What a search makes further runs for, once it is over.
enum class Explanation : uint8_t {
    None,
    /// The cause of each failure.
    Causes,
    /// Also the memory orders that would remove it, and the outcomes that need no overlap.
    All,
};

struct ExplorationOptions {
    StrategyOptions strategy;
    std::optional<uint64_t> max_runs;
    /// A search that ends sooner starts over, until this many runs are done.
    uint64_t min_runs = 0;
    std::optional<double> time_out;
    /// Replaces the strategy's own limit on the time of a search that has neither of those budgets.
    std::optional<double> default_seconds;
    bool keep_going = false;
    bool require_complete = false;
    /// Unless the user has said what a data race is, one fails a program that has no other failure.
    bool judges_races = false;
    Explanation explains = Explanation::None;
    std::optional<GivenReport> report;

    /// For more than one job, `open_another` gives the targets of the others.
    unsigned jobs = 1;
    AnotherTarget open_another;
};

struct Exploration {
    Findings findings;
    Coverage coverage;
    /// The function, file and line of the coverage's first unreached point. May be empty.
    std::string unreached_place;
    /// Executions that were made only to confirm a failure.
    uint64_t confirmations = 0;
    /// Those that were made to minimise failures, and whether a smaller schedule may be left.
    uint64_t minimisation_runs = 0;
    bool minimisation_cut_short = false;
    /// Those that were made to find the causes of failures.
    uint64_t cause_runs = 0;
    /// From the end of the first run, which includes starting the target, to the end of the last.
    double search_seconds = 0;
    bool interrupted = false;
    /// Why the search does not do what was asked of it, if that is so.
    std::optional<std::string> shortfall;

    /// The report that was given, and its functions that no run has been in.
    std::optional<GivenReport> report;
    std::vector<std::string> unreached_functions;
    /// Only if that report is of a data race, and the target's races have to be witnessed.
    std::optional<ReportedRace> reported_race;
    /// Pairs of instructions that may race, and that the budget left no run for.
    size_t unprobed_races = 0;

    std::optional<std::string> reason_for_doubt() const;
    Verdict verdict() const;

    bool matches_report(const Failure& failure) const;

    /// Whether a confirmed failure matches the report.
    bool has_reported_failure() const;
};

/// Runs the strategy's plans on the target. After Ctrl-C it returns what it has.
Exploration explore(Target& target, const ExplorationOptions& options, Progress& progress);

} // namespace baton
