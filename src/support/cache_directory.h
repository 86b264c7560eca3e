#pragma once

#include "support/files.h"

namespace baton {

/// $XDG_CACHE_HOME/baton, or ~/.cache/baton. It need not exist, and may be read-only.
fs::path cache_directory();

/// Whether this user can write to the file or folder, or create it if it does not exist.
bool can_write(const fs::path& path);

/// A folder for files that Baton can make again at any time. It is `name` within the cache. If that
/// cannot be written, it is `name` within a folder of this user's own under $TMPDIR.
fs::path writable_cache_folder(const fs::path& name);

/// The path of a cached file that has these contents. Any number of processes may ask at once.
fs::path cached_file(std::string_view name, std::string_view contents);

} // namespace baton
