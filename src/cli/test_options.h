#pragma once

#include "config/options.h"
#include "schedule/schedule.h"
#include "support/progress.h"
#include "target/kernel/kernel_target.h"

#include <span>

namespace CLI {
class App;
} // namespace CLI

namespace baton {

/// The options of every command that runs a test.
struct TestOptions : RunOptions {
    std::string test;
    /// The settings that the command line gives. They win over a schedule's, whatever their values.
    OptionKeys given;
    KernelTargetOptions target;
    /// Take a schedule that was made for a test of another name.
    bool any_test = false;
    bool json = false;
    /// There is no test: the guest makes the calls that the fuzzer gives it.
    bool makes_calls = false;
};

void add_test_options(CLI::App& command, TestOptions& options);

/// Turns the words after `--` into options that add_test_options() takes, whatever they look like,
/// and `--name=` into an option with an empty value.
std::vector<std::string> with_test_arguments(std::span<char* const> words);

std::unique_ptr<Target> open_target(const TestOptions& options, Progress& progress);

/// Whether the test runs in a VM, and not as a local process.
bool runs_on_kernel(const TestOptions& options);

} // namespace baton
