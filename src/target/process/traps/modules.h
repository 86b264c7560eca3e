#pragma once

#include "support/files.h"
#include "target/process/mailbox.h"

namespace baton {

/// Gives the runtime the traps of each file that the program has loaded.
class ModuleTraps {
public:
    ModuleTraps(fs::path executable, ProgramMailbox& mailbox)
        : executable_(std::move(executable)), mailbox_(mailbox) {}

    /// Looks through the files that are new. Returns whether they have any traps.
    bool update();

    /// Whether some did not fit into the mailbox.
    bool has_overflowed() const { return has_overflowed_; }

    /// For each file that has both, a function without hooks that its hooked code calls.
    const std::vector<std::string>& plain_callees() const { return plain_callees_; }

private:
    fs::path executable_;
    ProgramMailbox& mailbox_;
    std::vector<std::string> plain_callees_;
    size_t module_count_ = 0;
    uint32_t trap_count_ = 0;
    bool has_overflowed_ = false;
};

} // namespace baton
