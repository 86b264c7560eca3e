// Turns a command's options into the target that runs its test.

#include "cli/test_options.h"
#include "support/error.h"
#include "target/failing_allocations.h"
#include "target/output_pattern.h"
#include "target/process/build/reproducer.h"
#include "target/process/process_target.h"
#include "target/skip_check.h"

#include <fmt/core.h>

namespace baton {
namespace {

GuestTest load_for_kernel(TestKind kind, const TestOptions& options) {
    const Settings& settings = options.settings;
    if (kind == TestKind::Program) {
        if (settings.interrupts_sleeps || !settings.input.empty()) {
            throw bad_input("a program on a kernel takes neither --interrupt-sleeps nor --input",
                            "Leave them out, or make it a test case.");
        }
        return load_guest_program(options.test, options.compiler_flags, settings);
    }

    if (!settings.arguments.empty() || settings.needs_program_on_kernel()) {
        throw bad_input("arguments, --env, --copy, --laps and --max-syscalls are for programs, "
                        "and this is a test case on a kernel",
                        "Leave them out, or add --user to give it arguments.");
    }
    return options.makes_calls
               ? GuestTest{.path = "the fuzzer's test", .thread_count = 2, .makes_calls = true}
               : guest_test_of(load_test_case(options.test, options.compiler_flags));
}

std::unique_ptr<Target> open_on_kernel(TestKind kind, const TestOptions& options,
                                       Progress& progress) {
    const Settings& settings = options.settings;
    if (settings.needs_process()) {
        throw bad_input(
            "--fail-on-race and --spurious-wakeups are for local processes, and this "
            "test runs on a kernel",
            kind == TestKind::Program
                ? "Leave them out of the command and the schedule, or leave --kernel out."
                : "Leave them out, or add --user.");
    }
    check_allocation_names(settings.failing_allocations);

    KernelTargetOptions kernel = options.target;
    kernel.eager_timers = settings.eager_time_outs;
    kernel.executor = settings.executor;
    kernel.grain = settings.grain.value_or(BATON_GRAIN_ALL);
    kernel.bounds = settings.bounds;
    kernel.interrupts_sleeps = settings.interrupts_sleeps;
    kernel.fail_on_output = settings.fail_on_output;

    std::unique_ptr<Target> target =
        make_kernel_target(load_for_kernel(kind, options), kernel, settings.equipment, progress);
    return settings.failing_allocations.empty()
               ? std::move(target)
               : fail_allocations(std::move(target), settings.failing_allocations);
}

void check_local_settings(const Settings& settings) {
    if (settings.needs_program_on_kernel() || settings.grain) {
        throw bad_input("--env, --copy, --laps, --max-syscalls and --points are for a VM, and this "
                        "test runs as a local process",
                        "Add --kernel default, or leave them out.");
    }
    if (!settings.equipment.empty()) {
        throw bad_input("--module, --setup, --disk, --device and --append are for a VM, and this "
                        "test runs as a local process",
                        "Leave them out of the command and the schedule, or add --kernel default.");
    }
    if (settings.interrupts_sleeps) {
        throw bad_input("only a sleep in a kernel can be interrupted",
                        "Leave --interrupt-sleeps out of the command and the schedule.");
    }
    if (!settings.failing_allocations.empty()) {
        throw bad_input("only a kernel's allocations can be made to fail",
                        "Leave --fail-allocation out, or add --kernel default.");
    }
}

/// `file` is the test, or what was built from it.
void refuse_reproducer(const fs::path& file, const TestOptions& options) {
    if (options.user || options.settings.on_kernel) {
        return;
    }

    if (const auto kind = kind_of_reproducer(file, options.compiler_flags)) {
        throw bad_input(fmt::format("{} is {}, and would run on this machine's own kernel, which "
                                    "it may crash",
                                    options.test, *kind),
                        "Add --kernel default to run it in a VM, or --user if you do mean to run "
                        "it on this machine.");
    }
}

TestKind kind_of(const TestOptions& options) {
    try {
        return options.makes_calls ? TestKind::TestCase
                                   : kind_of_test(options.test, options.compiler_flags);
    } catch (const Error&) {
        // The main of an LTP test or a kselftest is in a header, which may not have been found.
        refuse_reproducer(options.test, options);
        throw;
    }
}

std::unique_ptr<Target> open_locally(TestKind kind, const TestOptions& options) {
    refuse_reproducer(options.test, options);
    check_local_settings(options.settings);

    ProcessTargetOptions process = {.settings = options.settings,
                                    .run_time_out = options.target.run_time_out};
    if (options.target.record_limit != KernelTargetOptions().record_limit) {
        process.record_limit = options.target.record_limit;
    }

    const auto load = kind == TestKind::Program ? load_program : load_test_case_as_program;
    Program program = load(options.test, options.compiler_flags);

    // The executable also shows what was linked in, and a reproducer that has lost its header.
    if (program.scratch) {
        refuse_reproducer(program.executable, options);
    }
    return make_process_target(std::move(program), std::move(process));
}

bool runs_on_kernel(TestKind kind, const TestOptions& options) {
    return !options.user && (kind == TestKind::TestCase || options.settings.on_kernel);
}

std::unique_ptr<Target> open_plain_target(const TestOptions& options, Progress& progress) {
    const TestKind kind = kind_of(options);
    std::unique_ptr<Target> target = runs_on_kernel(kind, options)
                                         ? open_on_kernel(kind, options, progress)
                                         : open_locally(kind, options);
    target->set_input(options.settings.input, InputChange::Slight);
    return target;
}

} // namespace

std::unique_ptr<Target> open_target(const TestOptions& options, Progress& progress) {
    // A mistake in the pattern is reported before anything is built.
    if (options.settings.fail_on_output) {
        const OutputPattern checked(*options.settings.fail_on_output);
    }
    return check_skips(open_plain_target(options, progress));
}

bool runs_on_kernel(const TestOptions& options) {
    return runs_on_kernel(kind_of(options), options);
}

} // namespace baton
