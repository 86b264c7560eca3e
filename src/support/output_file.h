#pragma once

#include "support/files.h"

namespace baton {

/// Refuses a folder that results could not be written to, before there are any to lose.
void check_output_folder(const fs::path& folder);

/// The same for what write_output_file() is to write.
void check_output_file(const fs::path& path);

/// As write_file(), for a path that the user named: a symbolic link is followed, and a pipe or a
/// device is written to instead of replaced.
void write_output_file(const fs::path& path, std::string_view contents);

} // namespace baton
