#pragma once

#include "support/files.h"

#include <map>

namespace baton {

/// The files that a module is built from, by their paths in its folder.
using ModuleFiles = std::map<std::string, std::string>;

/// The files in a module's folder, without what an earlier build left there, or else its one C file
/// and the headers beside that.
std::vector<fs::path> files_of_module(const fs::path& source);

/// Reads those files. Adds a Kbuild if there is neither that nor a Makefile.
ModuleFiles read_module_source(const fs::path& source);

/// Makes `folder` hold these files, and touches none that is the same, so that make builds no more
/// than it must. `index` remembers which files there are source.
void mirror(const ModuleFiles& files, const fs::path& folder, const fs::path& index);

/// The headers and other files that a build in `folder` took from neither there nor `tree`.
std::vector<std::string> outside_dependencies(const fs::path& folder, const fs::path& tree);

} // namespace baton
