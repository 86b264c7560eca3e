#pragma once

#include "model/code_map.h"
#include "target/process/mailbox.h"

namespace baton {

/// The code of a program and of the libraries that it loads, which the mailbox lists as runs go by.
/// The mailbox must outlive it.
CodeMap map_program(const fs::path& executable, const ProgramMailbox& mailbox);

} // namespace baton
