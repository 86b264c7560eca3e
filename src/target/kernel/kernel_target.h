#pragma once

#include "schedule/settings.h"
#include "support/progress.h"
#include "target/kernel/guest_test.h"
#include "target/kernel/work_keys.h"
#include "target/target.h"

#include <memory>

namespace baton {

/// What stands between one run and the next.
enum class Isolation : uint8_t {
    /// The process is reset in place for as long as that is sound, and else forked.
    Auto,
    Fork,
    /// The VM is restored, so that even the kernel is as it was.
    Snapshot,
};

struct KernelTargetOptions {
    std::string kernel = "default";
    /// Whether another target of this process has that kernel, which then stays as it is.
    bool is_kernel_open = false;
    Isolation isolation = Isolation::Auto;
    /// Whether the threads have to be able to run at the same moment.
    bool parallel = false;
    /// For targets that take plans from one search. Null for one that stands alone.
    std::shared_ptr<WorkKeys> work_keys;
    bool allow_kvm = true;
    double run_time_out = 10;
    double setup_time_out = 60;
    uint64_t record_limit = UINT64_MAX;
    /// Whether a timer may fire early however far off it is.
    bool eager_timers = false;
    /// None lets the test decide.
    Executor executor = Executor::None;
    baton_grain grain = BATON_GRAIN_ALL;
    ProgramBounds bounds;
    bool interrupts_sleeps = false;
    std::optional<std::string> fail_on_output;
    /// Whether runs have their `branches`, and their `calls`.
    bool covers = false;
    bool logs_calls = false;
};

/// Runs a test on a kernel in a VM. Builds and boots that kernel first, if need be.
std::unique_ptr<Target> make_kernel_target(const GuestTest& test,
                                           const KernelTargetOptions& options,
                                           const Equipment& equipment, Progress& progress);

} // namespace baton
