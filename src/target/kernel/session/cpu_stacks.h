#pragma once

#include "symbols/symbols.h"
#include "target/kernel/vm/qmp.h"

namespace baton {

/// Stops the VM, and gives a paragraph for each CPU that is not idle. It asks QEMU, and so works
/// whatever state the kernel is in. If QEMU does not answer either, the text says that.
std::string describe_cpus(Qmp& monitor, const Symbols& symbols);

} // namespace baton
