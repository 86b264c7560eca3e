// Linux changes the functions that the runtime hooks, and a hook that no longer fires is silent. So
// before a kernel's first verdict with an executor, a test case of Baton's own exercises each
// family of hooks. What is missing is a loss in every run on that kernel.

#pragma once

#include "model/run.h"
#include "target/kernel/build/kernel.h"
#include "target/kernel/guest_test.h"

#include <functional>

namespace baton {

/// Returns a sentence for each hook that is missing. The answer is kept with the kernel, so
/// `execute` is called only once for each vmlinux and executor. Throws if the self-test fails.
std::vector<std::string> find_missing_hooks(const Kernel& kernel, Executor executor,
                                            const std::function<Run(GuestTest)>& execute);

} // namespace baton
