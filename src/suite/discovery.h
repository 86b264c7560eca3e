#pragma once

#include "schedule/schedule.h"
#include "support/error.h"
#include "support/files.h"

namespace baton {

/// What gets one result: a test with one of its schedules, or a test that has none.
struct Entry {
    /// Empty if a schedule's test is not known.
    fs::path test;
    fs::path schedule_path;
    std::optional<Schedule> schedule;
    /// How it is to be run. Discovery leaves this to its caller, who has the command line.
    Settings settings;
    /// Why it cannot be run.
    std::optional<Error> error;
};

/// "tests/queue.c: lost-item.toml".
std::string name_of(const Entry& entry);

struct DiscoveryOptions {
    /// Where the schedules are, if not beside the tests.
    fs::path schedules;
    /// If this is given, only the schedules with just these arguments count.
    std::optional<std::vector<std::string>> arguments;
    /// Whether a folder is the --out of `baton fuzz`.
    std::function<bool(const fs::path&)> is_campaign;
};

/// Each path is a test, a schedule, or a folder to search. One that has no test is bad input. The
/// entries of a test are adjacent.
std::vector<Entry> discover(const std::vector<fs::path>& paths, const DiscoveryOptions& options);

} // namespace baton
