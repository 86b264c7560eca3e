#pragma once

#include "support/files.h"

#include <string>
#include <vector>

namespace baton {

/// What a program declares itself to be, if that is a test of the kernel: "a syzkaller reproducer",
/// "an LTP test" or "a kselftest". Takes source or an executable, and runs nothing of it.
std::optional<std::string_view> kind_of_reproducer(const fs::path& program,
                                                   const std::vector<std::string>& compiler_flags);

} // namespace baton
