// Finds the instructions of an executable or a library that need a trap, as no hook tells of them.
// runtime/posix/hooks/traps.h says what the runtime does there.
//
// In code that was compiled without hooks, those are the ones that synchronise: atomic instructions
// and the pauses of spin loops. Its plain accesses are too many. In code with hooks they are the
// atomic instructions of inline assembly, and any access that no hook precedes. The compiler leaves
// out structs that are passed by value, long vectors, and functions that are marked no_sanitize.

#pragma once

#include "runtime/posix/mailbox.h"
#include "target/test/elf_file.h"

namespace baton {

/// In the order of their places.
std::vector<baton_trap> find_traps(const ElfFile& elf);

} // namespace baton
