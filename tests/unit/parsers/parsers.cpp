#include "parsers/parsers.h"

#include "support/files.h"

#include <algorithm>
#include <array>
#include <set>

namespace baton {

std::span<const Parser* const> all_parsers() {
    static constexpr std::array parsers = {&trace_parser,   &run_file_parser,   &console_parser,
                                           &name_parser,    &schedule_parser,   &description_parser,
                                           &syzlang_parser, &syz_program_parser};
    return parsers;
}

void require(bool holds, std::string_view property) {
    if (!holds) {
        throw std::logic_error("this does not hold: " + std::string(property));
    }
}

std::vector<std::string> files_in(std::string_view folder, std::string_view extension) {
    std::set<fs::path> paths;
    for (const fs::path& path : fs::directory_iterator(fs::path(BATON_TESTS_DIR) / folder)) {
        if (path.extension() == extension) {
            paths.insert(path);
        }
    }

    std::vector<std::string> contents;
    std::ranges::transform(paths, std::back_inserter(contents), read_file);
    return contents;
}

} // namespace baton
