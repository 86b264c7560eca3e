#pragma once

#include "config/run_options.h"

namespace baton {

/// One test of a GoogleTest, Catch2 or doctest program.
struct FrameworkTest {
    std::string name;
    /// Makes the program run this test alone.
    std::string argument;
    bool is_disabled = false;
};

/// Whether it is an executable that Baton's compiler wrappers have linked.
bool has_runtime(const fs::path& program);

/// Asks such a program for its tests. It has none if it uses none of the frameworks.
std::vector<FrameworkTest> list_tests(const fs::path& program, const Surroundings& surroundings);

/// The filter is as GoogleTest's: patterns between colons, and after a dash those to leave out.
bool passes_filter(std::string_view name, std::string_view filter);

} // namespace baton
