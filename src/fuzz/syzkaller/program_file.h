// Reads a .syz file: a program as syzkaller and syzbot print it, with a call on each line.

#pragma once

#include "fuzz/calls/program.h"
#include "fuzz/syzkaller/checkout.h"

namespace baton::fuzz {

struct ProgramFile {
    /// Only what its calls need. They point into it.
    std::unique_ptr<Descriptions> descriptions;
    /// All are in thread 1.
    Program calls;
    /// The numbers of those that are marked `async`, from 1.
    std::vector<size_t> async_calls;
    std::vector<std::string> warnings;
};

/// `checkout` is syzkaller's. Whatever is wrong with either is bad input, but for an argument that
/// does not fit its description: as in syzkaller, that gets its default.
ProgramFile read_program_file(const fs::path& path, const fs::path& checkout);

/// The same, with a checkout that has been read already.
ProgramFile read_program_file(const fs::path& path, syzlang::Checkout& checkout);

} // namespace baton::fuzz
