#pragma once

#include "config/run_options.h"
#include "schedule/schedule.h"
#include "support/error.h"
#include "support/files.h"

namespace baton {

/// What gets one result: a test with one of its schedules, or a test that has none.
struct Entry {
    /// Empty if a schedule's test is not known.
    fs::path test;
    /// What CTest or the program's framework calls it. Such a test need not have threads.
    std::string name;
    fs::path schedule_path;
    std::optional<Schedule> schedule;
    /// How it is to be run. Discovery leaves this to its caller, who has the command line.
    Settings settings;
    /// Why it cannot be run.
    std::optional<Error> error;

    /// What CTest or the framework says of it.
    std::optional<std::vector<std::string>> arguments;
    Surroundings surroundings;
    std::optional<int> skip_status;
    /// Unless this is empty, it is not run.
    std::string skip_reason;
};

/// "tests/queue.c: lost-item.toml", or "queue_test: Queue.Drains".
std::string name_of(const Entry& entry);

struct DiscoveryOptions {
    /// Where the schedules are, if not beside the tests.
    fs::path schedules;
    /// If this is given, only the schedules with just these arguments count.
    std::optional<std::vector<std::string>> arguments;
    /// Which of the tests that have names count: see passes_filter().
    std::string filter;
    /// Whether a program may be run on this machine, to ask it for its tests.
    bool may_list = true;
    /// Whether a folder is the --out of `baton fuzz`.
    std::function<bool(const fs::path&)> is_campaign;
};

/// Each path is a test, a schedule, or a folder to search. One that has no test is bad input. The
/// entries of a test are adjacent.
std::vector<Entry> discover(const std::vector<fs::path>& paths, const DiscoveryOptions& options);

} // namespace baton
