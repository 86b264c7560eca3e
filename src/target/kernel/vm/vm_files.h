#pragma once

#include "config/allowed_folders.h"
#include "config/options.h"

namespace baton {

/// The files of this machine that go into the VM for one path of its configuration.
std::vector<fs::path> files_read_for(const NamedPath& named);

/// For each path of the settings that leads out of `allowed`, the first file by which it does.
std::vector<NamedPath> escapes_from(const AllowedFolders& allowed, const Settings& settings);

} // namespace baton
