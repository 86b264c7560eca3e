#pragma once

#include "target/kernel/vm/shared_ram.h"

#include <string>
#include <vector>

namespace baton {

/// The guest's root file system: Baton's init, this machine's C library, and BusyBox as the shell.
struct Initramfs {
    /// A cpio archive. The same inputs give the same bytes.
    std::string archive;
    /// The shared libraries in it, by name.
    std::vector<std::string> libraries;
};

Initramfs make_initramfs();

/// Adds a program with its libraries, and a file that it reads.
void add_program(Initramfs& initramfs, const GuestFile& executable, const GuestFile& data);

} // namespace baton
