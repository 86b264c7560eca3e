#pragma once

// The way from a schedule to a command's options, and from those back to a command that replays it.

#include "cli/test_options.h"

namespace baton {

/// The settings of the schedule at `path`, but for those that the command line gives. A path of the
/// schedule's own that leads out of its AllowedFolders is bad input.
Settings settings_for(const TestOptions& options, const Schedule& schedule, const fs::path& path);

/// Reads a schedule, and puts settings_for() it in the options.
Schedule open_schedule(const fs::path& path, TestOptions& options, Progress& progress);

/// The command that replays this test as it was run, up to where the path of a schedule follows
/// that has its settings and lies in `folder`.
std::string replay_command_for(const TestOptions& options, const fs::path& folder);

/// The options in that command, each with a space before it.
std::string replay_options_for(const TestOptions& options, const fs::path& folder);

} // namespace baton
