#pragma once

#include "model/code_map.h"
#include "target/process/mailbox.h"

#include <span>

namespace baton {

enum class LibraryKind : uint8_t {
    /// The runtime stands in for what threads use of it, or it shares nothing between threads.
    OfC,
    /// libstdc++ and its like, which synchronise through calls and atomic instructions alone.
    OfCxx,
    Other,
};

LibraryKind kind_of_library(const fs::path& path);

/// Names what the run that has just ended did that Baton does not control.
void note_uncontrolled(const ProgramMailbox& mailbox, std::span<const std::string> plain_callees,
                       const CodeMap& code, Run& run);

/// Why the last run's child processes could not be contexts, as a clause. Empty if they could.
std::string obstacle_to_children(const ProgramMailbox& mailbox, const Run& run);

/// Whether that run could have waited for something that takes real time.
bool depends_on_real_time(const ProgramMailbox& mailbox);

} // namespace baton
