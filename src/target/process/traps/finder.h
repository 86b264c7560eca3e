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

struct UnhookedCode {
    /// In the order of their places.
    std::vector<baton_trap> traps;
    /// A function without hooks that the file's hooked code calls, as in a static library. It is
    /// empty if there is none but those of the toolchain and of test frameworks.
    std::string callee;
};

UnhookedCode find_unhooked_code(const ElfFile& elf);

} // namespace baton
