#pragma once

#include "support/files.h"
#include "target/test/framework.h"

#include <string>
#include <vector>

namespace baton {

/// What a program declares itself to be built on, if it is a test of the kernel. Takes source or an
/// executable, and runs nothing of it.
std::optional<Framework> framework_of(const fs::path& program,
                                      const std::vector<std::string>& compiler_flags);

/// "a syzkaller reproducer", "an LTP test" or "a kselftest".
std::string_view describe_test_of(Framework framework);

} // namespace baton
