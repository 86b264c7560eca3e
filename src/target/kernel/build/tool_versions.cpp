#include "target/kernel/build/tool_versions.h"

#include "support/process.h"
#include "support/text.h"

#include <array>
#include <charconv>
#include <fmt/core.h>

namespace baton {
namespace {

struct ListedTool {
    /// How its row in the table starts.
    std::string_view row;
    const char* program;
};

constexpr std::array<ListedTool, 7> listed_tools = {{
    {"Clang/LLVM ", "clang"},
    {"GNU make ", "make"},
    {"flex ", "flex"},
    {"bison ", "bison"},
    {"bc ", "bc"},
    {"pahole ", "pahole"},
    {"Python ", "python3"},
}};

/// The first number in the text, with those that follow it after dots. Empty if there is none.
std::string first_version(std::string_view text) {
    const size_t begin = text.find_first_of("0123456789");
    if (begin == std::string_view::npos) {
        return "";
    }

    const std::string_view rest = text.substr(begin);
    const std::string_view version = rest.substr(0, rest.find_first_not_of("0123456789."));
    return std::string(version.substr(0, version.find_last_not_of('.') + 1));
}

std::array<int, 3> numbers_of(std::string_view version) {
    const std::vector<std::string_view> parts = split(version, '.');

    std::array<int, 3> numbers = {};
    for (size_t index = 0; index < numbers.size() && index < parts.size(); ++index) {
        const std::string_view part = parts[index];
        std::from_chars(part.data(), part.data() + part.size(), numbers.at(index));
    }
    return numbers;
}

std::string wanted_version(std::string_view requirements, std::string_view row) {
    for (const std::string_view line : lines_of(requirements)) {
        if (line.starts_with(row) && contains(line, "--version")) {
            return first_version(line);
        }
    }
    return "";
}

std::string installed_version(const std::string& program, const Toolchain& toolchain) {
    if (program == "clang") {
        return first_version(toolchain.version.substr(toolchain.version.find("clang version")));
    }

    const CommandResult result =
        run_command({.arguments = {program, "--version"}, .environment = plain_environment()});
    return result.succeeded ? first_version(result.output) : "";
}

} // namespace

std::vector<OldTool> find_old_tools(std::string_view requirements, const Toolchain& toolchain) {
    std::vector<OldTool> tools;
    for (const auto& [row, program] : listed_tools) {
        const std::string wanted = wanted_version(requirements, row);
        const std::string version = wanted.empty() ? "" : installed_version(program, toolchain);
        if (!version.empty() && numbers_of(version) < numbers_of(wanted)) {
            tools.push_back({program, version, wanted});
        }
    }
    return tools;
}

std::string describe_old_tools(const std::vector<OldTool>& tools) {
    std::string text;
    for (const auto& [program, version, wanted] : tools) {
        text +=
            fmt::format("{}{} {} (this is {})", text.empty() ? "" : ", ", program, wanted, version);
    }
    return text;
}

} // namespace baton
