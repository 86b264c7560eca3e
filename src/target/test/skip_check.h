#pragma once

#include "target/target.h"

#include <memory>

namespace baton {

/// Exit status 4 is how a kselftest asks to be skipped, but also how Catch2 reports four failed
/// checks. A test that cannot run here cannot run in any order. So in this target a run that exits
/// with 4 after its threads have begun is a failure if the test ends otherwise in some other order.
std::unique_ptr<Target> check_skips(std::unique_ptr<Target> target);

} // namespace baton
