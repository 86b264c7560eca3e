#include "suite/ctest.h"

#include "suite/frameworks.h"
#include "support/json_text.h"
#include "support/process.h"
#include "support/text.h"

#include <map>

namespace baton {
namespace {

/// Properties under which the program's own exit status is not the test's verdict, or with which
/// the test cannot run alone.
constexpr std::array<std::string_view, 6> unobeyed_properties = {
    "DISABLED",          "WILL_FAIL",      "PASS_REGULAR_EXPRESSION",
    "FIXTURES_REQUIRED", "FIXTURES_SETUP", "FIXTURES_CLEANUP"};

void read_property(Entry& entry, const std::string& name, const Json& value) {
    if (name == "WORKING_DIRECTORY") {
        entry.surroundings.directory = value.get<std::string>();
    } else if (name == "ENVIRONMENT") {
        entry.surroundings.environment = value.get<std::vector<std::string>>();
    } else if (name == "SKIP_RETURN_CODE") {
        entry.skip_status = value.get<int>();
    } else if (std::ranges::count(unobeyed_properties, name) > 0 && value != false) {
        entry.skip_reason = "It has CTest's property " + name + ".";
    }
}

} // namespace

bool is_ctest_folder(const fs::path& folder) {
    return fs::exists(folder / "CTestTestfile.cmake");
}

std::vector<Entry> list_ctest_tests(const fs::path& folder) {
    const CommandResult result =
        run_command({.arguments = {require_program("ctest", "cmake"), "--show-only=json-v1"},
                     .directory = folder});

    // Warnings may come before the list.
    const size_t start = std::min(result.output.find("{\n"), result.output.size());
    const Json listing = Json::parse(result.output.substr(start), nullptr, false);
    if (!listing.contains("tests")) {
        throw bad_input("CTest cannot list the tests of " + folder.string() + "\n" +
                            indent(printable(last_lines(result.output, 10)), "  "),
                        "Check that `ctest --show-only` works there.");
    }

    std::map<fs::path, bool> is_ours;
    std::vector<Entry> entries;
    for (const Json& test : listing["tests"]) {
        // A test whose program is not built has no command.
        const std::vector<std::string> command =
            test.value("command", std::vector<std::string>{""});
        Entry& entry = entries.emplace_back(Entry{.test = command.at(0), .name = test.at("name")});
        if (command.size() > 1) {
            entry.arguments.emplace(command.begin() + 1, command.end());
        }
        for (const Json& property : test.value("properties", Json::array())) {
            read_property(entry, property.at("name"), property.at("value"));
        }

        entry.surroundings.directory = fs::absolute(folder) / entry.surroundings.directory;

        if (!is_ours.contains(entry.test)) {
            is_ours[entry.test] = has_runtime(entry.test);
        }
        if (entry.test.empty() && entry.skip_reason.empty()) {
            entry.error = bad_input("its program is not built", "Build the folder first.");
        } else if (!is_ours[entry.test] && entry.skip_reason.empty()) {
            entry.skip_reason =
                "Its command is no program that Baton's compiler wrappers have built.";
        }
    }

    if (std::ranges::none_of(is_ours, &std::pair<const fs::path, bool>::second)) {
        throw bad_input("no test in " + folder.string() +
                            " was built with Baton's compiler wrappers",
                        "Configure a new folder with CC=baton-cc CXX=baton-c++, and build it.");
    }
    return entries;
}

} // namespace baton
