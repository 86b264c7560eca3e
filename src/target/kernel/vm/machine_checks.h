#pragma once

#include "config/settings.h"

namespace baton {

/// Refuses a device that would reach the host, and a boot argument that Baton cannot work with.
void check_machine(const VmConfig& vm_config);

} // namespace baton
