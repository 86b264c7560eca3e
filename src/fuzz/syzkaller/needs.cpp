#include "fuzz/syzkaller/needs.h"

#include "fuzz/calls/values.h"
#include "support/embedded.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <fnmatch.h>

namespace baton::fuzz {
namespace {

constexpr std::string_view fragment_folder = "runtime/linux/configs/";
constexpr std::string_view pattern_start = "# Needed by ";

std::string summary_of(const Value& value) {
    if (value.kind == Value::Kind::Number) {
        return fmt::format("{:#x}", value.number);
    }
    if (value.kind != Value::Kind::Placed) {
        return "r";
    }

    const std::string text = value.text.substr(0, value.text.find('\0'));
    uint32_t first_word = 0;
    value.text.copy(reinterpret_cast<char*>(&first_word), sizeof first_word);
    return text.size() > 1 && printable(text) == text ? '"' + text + '"'
                                                      : fmt::format("&{:#x}", first_word);
}

std::string summary_of(const Program& program, size_t index) {
    uint64_t free_address = 0;
    std::vector<std::string> arguments;
    for (const Value& value : arguments_of(program, index, free_address)) {
        arguments.push_back(summary_of(value));
    }
    return fmt::format("{}({}){}", program[index].type->name, fmt::join(arguments, ", "),
                       program[index].failing_allocation != 0 ? " (fail_nth)" : "");
}

bool is_needed_by(std::string_view fragment, const std::string& summary) {
    return std::ranges::any_of(lines_of(fragment), [&](std::string_view line) {
        return line.starts_with(pattern_start) &&
               fnmatch(std::string(line.substr(pattern_start.size())).c_str(), summary.c_str(),
                       0) == 0;
    });
}

} // namespace

std::vector<Need> needs_of_kernel(const Program& program) {
    std::vector<Need> needs;
    for (size_t index = 0; index < program.size(); ++index) {
        const std::string summary = summary_of(program, index);

        for (const EmbeddedFile& file : embedded_files()) {
            const std::string name = fs::path(file.name).stem();
            if (file.name.starts_with(fragment_folder) && is_needed_by(file.contents, summary) &&
                std::ranges::count(needs, name, &Need::fragment) == 0) {
                needs.push_back({name, file.contents, program[index].type->name});
            }
        }
    }
    return needs;
}

} // namespace baton::fuzz
