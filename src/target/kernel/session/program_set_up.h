#pragma once

#include "target/kernel/guest_test.h"
#include "target/kernel/session/vm.h"
#include "target/kernel/vm/snapshot.h"

namespace baton {

/// Runs a program up to its first thread, and moves the snapshot on to there. The snapshot stays as
/// it is if the program ends first, or the kernel fails. A set-up that takes too long is bad input.
ProgramSetUp set_up_program(Snapshot& snapshot, const GuestTest& test, const Request& request);

} // namespace baton
