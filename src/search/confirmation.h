#pragma once

#include "target/target.h"

#include <functional>

namespace baton {

/// A failure may be the late effect of an earlier run, and its plan then useless. This runs the
/// plan from a fresh start, and returns the first run that `is_failure` accepts. It tries three
/// times, as a failure may also depend on timing that no plan fixes, such as that of an interrupt.
inline std::optional<Run> fail_afresh(Target& target, const Plan& plan,
                                      const std::function<bool(const Run&)>& is_failure) {
    constexpr unsigned most_confirmations = 3;

    for (unsigned tries = 0; tries < most_confirmations; ++tries) {
        target.start_afresh();
        if (Run run = target.execute(plan); is_failure(run)) {
            return run;
        }
    }
    return std::nullopt;
}

} // namespace baton
