#include "suite/frameworks.h"

#include "support/process.h"
#include "support/text.h"
#include "target/test/elf_file.h"

#include <algorithm>
#include <fnmatch.h>

namespace baton {
namespace {

using Tests = std::vector<FrameworkTest>;

/// A program whose main() ignores the option would run its tests instead, and may never end.
constexpr const char* longest_listing_seconds = "60";

std::string listing(const fs::path& program, const Surroundings& surroundings,
                    const std::vector<std::string>& options) {
    Command command = {.arguments = {"timeout", longest_listing_seconds, fs::absolute(program)},
                       .directory = surroundings.directory,
                       .environment = surroundings.environment};
    command.arguments.insert(command.arguments.end(), options.begin(), options.end());
    command.environment.emplace_back("GTEST_FILTER");
    return run_command(command).output;
}

std::string with_backslashes(std::string_view name, std::string_view special) {
    std::string escaped;
    for (const char letter : name) {
        escaped += special.find(letter) == std::string_view::npos ? "" : "\\";
        escaped += letter;
    }
    return escaped;
}

/// A suite's name ends in a dot, and its tests are indented. A parameter's value follows "#".
Tests read_googletest(std::string_view listing) {
    Tests tests;
    std::string suite;
    for (std::string_view line : lines_of(listing)) {
        line = line.substr(0, line.find("  #"));
        const std::string_view word = trim(line);
        if (contains(word, " ") || word.empty()) {
            continue;
        }

        if (line.ends_with('.') && !line.starts_with(' ')) {
            suite = word;
        } else if (line.starts_with("  ") && !suite.empty()) {
            const std::string name = suite + std::string(word);
            const bool is_disabled = name.starts_with("DISABLED_") ||
                                     contains(name, ".DISABLED_") || contains(name, "/DISABLED_");
            tests.push_back({name, "--gtest_filter=" + name, is_disabled});
        }
    }
    return tests;
}

Tests read_catch2(std::string_view listing) {
    Tests tests;
    for (std::string_view name : lines_of(listing)) {
        // A name that starts with "#" is listed in quotes.
        name = name.starts_with("\"#") ? name.substr(1, name.size() - 2) : name;
        if (!name.empty()) {
            tests.push_back({std::string(name), (contains("-~", name.substr(0, 1)) ? "\\" : "") +
                                                    with_backslashes(name, "\\,[]\"")});
        }
    }
    return tests;
}

/// The names stand between two rules.
Tests read_doctest(std::string_view listing) {
    Tests tests;
    bool is_inside = false;
    for (const std::string_view line : lines_of(listing)) {
        if (line.starts_with("====================")) {
            is_inside = !is_inside;
        } else if (is_inside) {
            tests.push_back({std::string(line), "--test-case=" + with_backslashes(line, "\\,")});
        }
    }
    return tests;
}

bool matches_one_of(std::string_view name, std::string_view patterns) {
    return std::ranges::any_of(split(patterns, ':'), [&](std::string_view pattern) {
        return fnmatch(with_backslashes(pattern, "\\[").c_str(), std::string(name).c_str(), 0) == 0;
    });
}

} // namespace

bool has_runtime(const fs::path& program) {
    std::error_code ignored;
    return fs::is_regular_file(program, ignored) &&
           ElfFile(try_read_file(program).value_or("")).section(".baton");
}

Tests list_tests(const fs::path& program, const Surroundings& surroundings) {
    if (!has_runtime(program)) {
        return {};
    }

    const ElfFile elf(read_file(program));
    if (elf.mentions("_ZN7testing8internal23MakeAndRegisterTestInfo") ||
        elf.mentions("_ZN7testing8UnitTest")) {
        return read_googletest(listing(program, surroundings, {"--gtest_list_tests"}));
    }
    if (elf.mentions("_ZN7doctest")) {
        return read_doctest(listing(program, surroundings, {"--list-test-cases", "--no-colors"}));
    }
    if (!elf.mentions("_ZN5Catch7AutoReg")) {
        return {};
    }

    // Version 3 of Catch2 has no such option.
    constexpr const char* of_version_2 = "--list-test-names-only";
    const std::string names = listing(program, surroundings, {of_version_2});
    return read_catch2(
        contains(names, of_version_2)
            ? listing(program, surroundings, {"--list-tests", "--verbosity", "quiet"})
            : names);
}

bool passes_filter(std::string_view name, std::string_view filter) {
    const size_t dash = filter.find('-');
    const std::string_view wanted = filter.substr(0, dash);
    return (wanted.empty() || matches_one_of(name, wanted)) &&
           (dash == std::string_view::npos || !matches_one_of(name, filter.substr(dash + 1)));
}

} // namespace baton
