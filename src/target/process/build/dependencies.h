#pragma once

#include "support/files.h"

#include <string>
#include <vector>

namespace baton {

/// The source file and all that it includes, as the preprocessor finds them with these flags. A
/// header that is missing has the name that the source gives it.
std::vector<fs::path> included_files(const fs::path& source, const std::vector<std::string>& flags);

/// The files that a test's code comes from: its source, headers and the libraries that the flags
/// name, or else the built file and its shared libraries. Some may not exist. Nothing is run.
std::vector<fs::path> files_of_test(const fs::path& test, const std::vector<std::string>& flags);

} // namespace baton
