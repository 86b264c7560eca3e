#pragma once

#include "support/files.h"

#include <optional>
#include <string>
#include <vector>

namespace baton {

/// A test case and one of its orders, to be written as a kselftest that needs no Baton.
struct Selftest {
    fs::path test;
    std::vector<std::string> compiler_flags;
    size_t thread_count = 0;
    bool has_setup = false;
    bool has_end = false;
    bool on_kernel = true;
    /// Baton's options for the modules, disks and so on that the machine must have.
    std::string needs;
    double hang_seconds = 10;

    /// The thread, from 0, across which the others are swept.
    size_t preempted = 0;
    std::string title;
    std::string diagram;
    /// A POSIX expression for a line of output that is a failure, and a whole output that is one.
    std::optional<std::string> pattern;
    std::optional<std::string> outcome;
    /// What a measurement gave, as a sentence.
    std::string hit_rate;
};

/// One C file, with the headers that lie beside the test copied in.
std::string format_selftest(const Selftest& selftest);

struct HitRate {
    uint64_t attempts = 0;
    uint64_t hits = 0;

    /// Counts what a selftest printed under -v, even if it did not get to its end.
    void add(std::string_view output);
};

} // namespace baton
