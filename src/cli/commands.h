#pragma once

#include "support/error.h"

#include <filesystem>
#include <functional>
#include <span>

namespace CLI {
class App;
} // namespace CLI

namespace baton {

/// The work of the command that the arguments chose. It runs once all of them are parsed.
using CommandBody = std::function<ExitStatus()>;

// Each adds its command to `app`, and sets `chosen` when the arguments name it.
void add_doctor_command(CLI::App& app, CommandBody& chosen);
void add_explore_command(CLI::App& app, CommandBody& chosen);
void add_export_command(CLI::App& app, CommandBody& chosen);
void add_fuzz_command(CLI::App& app, CommandBody& chosen);
void add_kernel_command(CLI::App& app, CommandBody& chosen);
void add_manual_command(CLI::App& app, CommandBody& chosen);
void add_merge_command(CLI::App& app, CommandBody& chosen);
void add_minimise_command(CLI::App& app, CommandBody& chosen);
void add_replay_command(CLI::App& app, CommandBody& chosen);
void add_show_command(CLI::App& app, CommandBody& chosen);
void add_test_command(CLI::App& app, CommandBody& chosen);
void add_trace_command(CLI::App& app, CommandBody& chosen);
void add_ui_commands(CLI::App& app, CommandBody& chosen);

/// Bad input, unless `git bisect run` would take that for a bad commit.
ExitStatus status_of_wrong_call(std::span<char* const> words);

/// Lists `cc` and `c++` in the help. Their arguments are the compiler's, and are never parsed.
void add_compiler_commands(CLI::App& app);

/// Becomes the compiler if `words`, all of the command line, call a wrapper. Otherwise returns.
void run_if_compiler_command(std::span<char* const> words);

/// The flags that choose which records of a run are listed.
struct ListOptions;
void add_list_options(CLI::App& command, ListOptions& options);

/// For a saved run whose source is no longer where it was.
void add_source_option(CLI::App& command, std::filesystem::path& folder);

} // namespace baton
