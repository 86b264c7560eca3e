#pragma once

#include "model/call_tree.h"
#include "support/files.h"

#include <memory>

namespace baton {

constexpr int run_format = 1;

/// A run read back from its file. It needs neither the test nor the build that it ran on.
struct SavedRun {
    /// The file name of the test.
    std::string test;
    Run run;
    std::unique_ptr<CodeMap> code;
    /// The text of the schedule that it followed, with paths from the run's folder. May be empty.
    std::string schedule;
};

/// The bytes of a run file: a CBOR map in one zstd frame.
std::string format_run(const CallTree& calls, const std::string& test,
                       std::string_view schedule = {});

/// Anything wrong is bad input that names `origin`.
SavedRun parse_run(std::string_view bytes, const std::string& origin);

/// What saving the run and reading it back would give.
SavedRun detach_run(const CallTree& calls, const std::string& test);

SavedRun read_run(const fs::path& path);

} // namespace baton
