#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace baton {

/// One of Baton's readers of what it cannot trust, with all that is then done with the result.
struct Parser {
    std::string_view name;
    /// Takes any bytes. It returns whether they were accepted, and throws if a property is broken.
    bool (*check)(std::string_view bytes);
    /// Inputs that it accepts.
    std::vector<std::string> (*samples)();
};

extern const Parser trace_parser, run_file_parser, console_parser, name_parser, schedule_parser,
    description_parser, syzlang_parser, syz_program_parser;

std::span<const Parser* const> all_parsers();

/// Throws std::logic_error.
void require(bool holds, std::string_view property);

/// The contents of the files with this extension in a folder under tests/, by their names' order.
std::vector<std::string> files_in(std::string_view folder, std::string_view extension);

} // namespace baton
