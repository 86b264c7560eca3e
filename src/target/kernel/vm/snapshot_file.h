#pragma once

#include "target/kernel/vm/shared_ram.h"

namespace baton {

/// Leaves out the pages that are zero, which most are. `path` is for messages.
void write_sparsely(const Descriptor& file, const MappedMemory& memory, const fs::path& path);

/// Both keep the file's holes.
void copy_sparsely(const Descriptor& file, const Descriptor& copy);
Descriptor copy_into_memory(const Descriptor& file);

/// Appends a checksum. A damaged page of the guest's memory would pass for a bug of its kernel.
void seal(const Descriptor& file, const fs::path& path);

/// Whether it is as seal() left it. A copy that has filled its holes still is.
bool is_intact(const fs::path& path);

} // namespace baton
