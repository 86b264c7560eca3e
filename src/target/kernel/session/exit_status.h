// What a test in the VM says by the way that it ends. Each framework has its own conventions, and
// they are all here.

#pragma once

#include "target/kernel/guest_test.h"
#include "target/kernel/session/vm.h"

namespace baton {

/// For a run that the guest has answered: fills in its failure or its skip, whether the test gave
/// up, and what was lost by the way that it ended.
void read_exit_status(const baton_mailbox& mailbox, const GuestTest& test, Attempt& attempt);

/// Turns the failure of a test that gave up into a loss, unless the order is to blame for it. No
/// order is to blame if the test also gives up in the plainest one.
void excuse_giving_up(const GuestTest& test, bool gives_up_in_plain_order, Attempt& attempt);

} // namespace baton
