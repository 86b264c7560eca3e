#pragma once

#include "support/files.h"

#include <string>
#include <vector>

namespace baton {

/// For a message that advises `baton cc`, which is the wrong advice for a kernel reproducer.
constexpr const char* kernel_or_user_advice =
    "If it tests the kernel, add --kernel default: it then runs in a VM, as it is. Otherwise it "
    "runs "
    "on this machine, which Baton lets a kernel reproducer do only with --user.";

/// `path` itself, unless it is a bare name that only PATH has.
fs::path locate_test(const fs::path& path);

/// Throws unless Baton can control the program in `file` and name its points, and returns warnings.
/// Messages call it `name`.
std::vector<std::string> check_executable(const fs::path& file, const fs::path& name);

} // namespace baton
