#pragma once

#include "target/kernel/build/cache.h"
#include "target/kernel/build/toolchain.h"

#include <functional>
#include <string>
#include <string_view>

namespace baton {

/// How make is run in one kernel's tree.
struct Make {
    const KernelFolder& folder;
    const Toolchain& toolchain;
    unsigned jobs;
    /// The kernel's use lock. Make holds it too, so no build starts while another is still dying.
    const Descriptor& lock;
    /// More for its command line, such as "M=/some/folder".
    std::vector<std::string> variables;
    fs::path log = folder.log();

    /// Appends make's output to the log, and passes it on as it comes: `watch` is called many times
    /// a second with whole lines, or with nothing. True if make succeeds.
    bool run(const std::string& target, const std::function<void(std::string_view)>& watch) const;
};

/// The first real error in a build's log with the lines that explain it, or else the log's end.
std::string first_error(std::string_view log);

/// Takes what first_error() returns. Whether it says that the runtime does not fit this kernel.
bool runtime_is_at_fault(std::string_view error);

/// Whether the log says that the machine, and not the source, made the build fail.
bool machine_is_at_fault(std::string_view log);

} // namespace baton
