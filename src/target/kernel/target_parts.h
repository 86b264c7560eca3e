#pragma once

#include "target/kernel/kernel_target.h"
#include "target/kernel/vm/preparation.h"

namespace baton {

/// All that a kernel target is made of. Its options name the executor that the machine has.
struct TargetParts {
    /// Its files include the libraries that the guest lacks.
    GuestTest test;
    RunOptions options;
    KernelTargetOptions needs;
    Kernel kernel;
    Machine machine;
    std::optional<Preparation> preparation;
    /// A sentence for each hook that the self-test has found missing.
    std::vector<std::string> missing_hooks;
};

std::unique_ptr<Target> start_kernel_target(TargetParts parts, Progress& progress);

} // namespace baton
