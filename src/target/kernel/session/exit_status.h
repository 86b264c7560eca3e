#pragma once

#include "target/test/framework.h"

#include <optional>

namespace baton {

/// What a test in the VM says by the way that it ends.
enum class ExitMeaning : uint8_t {
    Passed,
    Skipped,
    Failed,
    /// It could not do what it is for. That need not be the kernel's fault.
    GaveUp,
};

ExitMeaning meaning_of(int wait_status, std::optional<Framework> framework);

/// Its handler of faults exits with the signal's number.
bool is_crash_of_reproducer(int wait_status);

} // namespace baton
