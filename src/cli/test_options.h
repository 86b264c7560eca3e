#pragma once

#include "schedule/schedule.h"
#include "support/progress.h"
#include "target/kernel/kernel_target.h"

#include <span>

namespace CLI {
class App;
class Validator;
} // namespace CLI

namespace baton {

/// The options of every command that runs a test.
struct TestOptions {
    std::string test;
    std::vector<std::string> compiler_flags;
    Settings settings;
    /// Those that the command line gives. They win over a schedule's, whatever their values.
    std::set<SettingKey> given;
    /// Its limits hold for a local process too.
    KernelTargetOptions target;
    bool user = false;
    /// Take a schedule that was made for a test of another name.
    bool any_test = false;
    bool json = false;
    /// There is no test: the guest makes the calls that the fuzzer gives it.
    bool makes_calls = false;
};

const std::map<std::string, Isolation>& isolation_names();

void add_test_options(CLI::App& command, TestOptions& options);

/// Turns the words after `--` into options that add_test_options() takes, whatever they look like,
/// and `--name=` into an option with an empty value.
std::vector<std::string> with_test_arguments(std::span<char* const> words);

/// Accepts a whole number from `least`. CLI11 alone would take -1 for a very large count.
CLI::Validator whole_number(uint64_t least, uint64_t most = UINT64_MAX);

CLI::Validator not_empty();

CLI::Validator positive_seconds();

std::unique_ptr<Target> open_target(const TestOptions& options, Progress& progress);

/// Whether the test runs in a VM, and not as a local process.
bool runs_on_kernel(const TestOptions& options);

} // namespace baton
