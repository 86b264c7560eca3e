#pragma once

#include "suite/discovery.h"

namespace baton {

bool is_ctest_folder(const fs::path& folder);

/// An entry without a schedule for each test that CTest knows there.
std::vector<Entry> list_ctest_tests(const fs::path& folder);

} // namespace baton
