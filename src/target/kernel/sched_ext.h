#pragma once

#include "runtime/linux/mailbox.h"
#include "target/kernel/build/kernel.h"
#include "target/kernel/vm/initramfs.h"

namespace baton {

bool has_sched_ext(const Kernel& kernel);

/// Makes the guest load the kernel's BPF scheduler as it boots. Bad input if there is none.
void add_scheduler(Initramfs& initramfs, const Kernel& kernel);

/// A sentence for the user, or nothing if the test itself is why the run cannot end.
std::optional<std::string> describe_lost_control(uint32_t stall);

} // namespace baton
