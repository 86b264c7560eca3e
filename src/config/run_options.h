#pragma once

#include "config/settings.h"

namespace baton {

/// What stands between one run and the next.
enum class Isolation : uint8_t {
    /// The process is reset in place for as long as that is sound, and else forked.
    Auto,
    Fork,
    /// The VM is restored, so that even the kernel is as it was.
    Snapshot,
};

/// Where a local process starts, if CTest says so.
struct Surroundings {
    fs::path directory;
    /// Each is NAME=VALUE.
    std::vector<std::string> environment;

    bool operator==(const Surroundings&) const = default;
};

/// The values of all options that say how to run a test. A schedule keeps only the `settings`. The
/// others belong to one machine or one command, so the printed replay command repeats them.
struct RunOptions {
    Settings settings;
    std::string kernel = "default";
    bool user = false;
    bool emulates = false;
    uint64_t record_limit = UINT64_MAX;
    std::vector<std::string> compiler_flags;
    /// The checkout that describes the calls of a .syz program. May be empty.
    std::string syzkaller;
    Isolation isolation = Isolation::Auto;
    double run_time_out = 10;
    double setup_time_out = 60;
    Surroundings surroundings;
    /// No schedule is being followed, so the target may choose the date.
    bool may_move_clock = false;
};

} // namespace baton
