#pragma once

#include "report/point_list.h"
#include "report/results.h"

namespace baton {

// What the commands print for people. Text from a test or a kernel is made printable.

/// The start of a test's output, as a table has it.
std::string on_one_line(std::string_view output);

/// The runs, the bound and the verdict, with no full stop.
std::string exploration_summary(const Exploration& exploration);

/// `replay_command` is the command that replays the test, up to where the schedule's path follows.
std::string exploration_text(const Exploration& exploration, const Results& results,
                             const std::string& replay_command);

std::string replay_text(const Replay& replay, const Results& results);

/// One line: whether the order was forced, and why not.
std::string order_text(const Replay& replay);

/// One run: its diagram or its listed records, its output, and its failure.
std::string run_text(const Run& run, const std::string& body);

std::string listing_text(const std::vector<ListedRecord>& records);

} // namespace baton
