#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace baton {

/// Every piece between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The lines without their ends, whether LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);

std::string_view trim(std::string_view text);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices);

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

/// Some editors begin a file with one.
std::string_view without_byte_order_mark(std::string_view text);

/// Each line after `prefix`, with a newline at its end. Empty lines stay empty.
std::string indent(std::string_view text, std::string_view prefix);

/// The last `count` lines.
std::string_view last_lines(std::string_view text, size_t count);

/// Valid UTF-8 that can neither steer a terminal nor hide anything. Invalid bytes, and control
/// characters other than newline and tab, become \xNN. Invisible characters, such as a direction
/// override, become \uNNNN. Text that is printable already does not change.
std::string printable(std::string_view text);

/// Printable, and with no line end or tab.
std::string one_line(std::string_view text);

/// "1 run", "1,200 runs".
std::string counted(size_t count, std::string_view noun);

/// Two lower-case digits for each byte, and the reverse, which allows spaces between the bytes.
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view digits);

/// Printable, and quoted where needed, so that it can be pasted into a shell as one word.
std::string shell_word(std::string_view word);

} // namespace baton
