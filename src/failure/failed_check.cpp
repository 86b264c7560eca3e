#include "failure/failed_check.h"

#include "failure/pattern.h"
#include "support/text.h"

#include <fmt/format.h>

namespace baton {
namespace {

using Lines = std::span<const std::string_view>;

/// One of a pattern's captures, or nothing if it does not match.
std::optional<std::string_view> capture(std::string_view pattern, std::string_view line,
                                        size_t number = 0) {
    const std::optional<Captures> captures = match(pattern, line);
    return captures ? std::optional(captures->at(number)) : std::nullopt;
}

/// `message` follows the line that ends in "Failure".
std::string googletest_check(Lines message) {
    const std::string_view first = message.front();
    if (first == "Expected equality of these values:") {
        // Each side is indented by two spaces, and its value by four.
        std::vector<std::string_view> sides;
        for (const std::string_view line : message.subspan(1)) {
            if (sides.size() < 2 && line.starts_with("  ") && !line.starts_with("    ")) {
                sides.push_back(trim(line));
            }
        }
        return fmt::format("check({})", fmt::join(sides, " == "));
    }

    for (const std::string_view pattern : {"Value of: *", "Expected: *, actual: *"}) {
        if (const std::optional<std::string_view> check = capture(pattern, first)) {
            return fmt::format("check({})", *check);
        }
    }
    return "a check";
}

/// What fails on the first of these lines, if anything does.
std::optional<std::string> check_at(Lines lines) {
    const std::string_view line = lines.front();
    if (line.ends_with(": Failure") && lines.size() > 1) {
        return googletest_check(lines.subspan(1));
    }
    if (line.ends_with(": FAILED:") && lines.size() > 1) {
        const std::string_view check = trim(lines[1]);
        return std::string(check.ends_with(')') ? check : "a check");
    }
    if (const std::optional<std::string_view> rest = capture("*:*: *ERROR: *", line, 3)) {
        const size_t end = rest->find(" ) ");
        return std::string(end == std::string_view::npos ? "a check" : rest->substr(0, end + 2));
    }
    return std::nullopt;
}

/// The test that the first of these lines announces, if it announces one.
std::optional<std::string_view> test_at(Lines lines) {
    constexpr std::string_view rule_of_catch2 = "----------------------------------------";
    for (const std::string_view pattern : {"[ RUN      ] *", "TEST CASE:  *", "  Scenario: *"}) {
        if (const std::optional<std::string_view> name = capture(pattern, lines.front())) {
            return name;
        }
    }

    // Another such rule follows the name, and then its file and a row of dots.
    const bool opens = lines.front().starts_with(rule_of_catch2) && lines.size() > 2 &&
                       !lines[2].starts_with("...");
    return opens ? std::optional(trim(lines[1])) : std::nullopt;
}

} // namespace

std::optional<std::string> title_of_failed_check(std::string_view output) {
    const std::vector<std::string_view> all = lines_of(output);
    std::optional<std::string_view> test;

    for (Lines lines = all; !lines.empty(); lines = lines.subspan(1)) {
        if (const std::optional<std::string_view> name = test_at(lines)) {
            test = name;
        } else if (const auto check = test ? check_at(lines) : std::nullopt) {
            return fmt::format("{} failed in {}", *check, test.value_or(""));
        }
    }
    return std::nullopt;
}

bool has_skipped_its_test(std::string_view output) {
    return output.find("[  PASSED  ] 0 tests.\n[  SKIPPED ] 1 test,") != std::string_view::npos;
}

} // namespace baton
