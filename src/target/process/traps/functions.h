#pragma once

#include "target/test/elf_file.h"

namespace baton {

struct FunctionCode {
    uint64_t address = 0;
    std::string_view bytes;
    /// The number of its unit in the debug information, if it has any.
    std::optional<size_t> unit;
};

/// The functions of a file, by its unwind tables, which even a stripped library has. They point
/// into `elf`, and are in the order of their addresses.
std::vector<FunctionCode> find_functions(const ElfFile& elf);

} // namespace baton
