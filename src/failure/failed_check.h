#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace baton {

/// A title for the first failed check that GoogleTest, Catch2 or doctest has printed. It has the
/// check as it was written and the name of the test, and no values or line numbers.
std::optional<std::string> title_of_failed_check(std::string_view output);

/// Whether GoogleTest has run one test, which called GTEST_SKIP(). Its exit status does not tell.
bool has_skipped_its_test(std::string_view output);

} // namespace baton
