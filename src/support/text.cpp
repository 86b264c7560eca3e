#include "support/text.h"

#include "support/unicode.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <fmt/core.h>

namespace baton {
namespace {

std::string as_c_escape(const Character& character) {
    // Below this lie the control characters, which a terminal may take byte by byte.
    constexpr char32_t first_beyond_controls = 0xa0;

    const auto code = static_cast<uint32_t>(character.code.value_or(0));
    if (code >= first_beyond_controls) {
        return code > 0xffff ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code);
    }

    std::string escapes;
    for (const char byte : character.bytes) {
        escapes += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    return escapes;
}

/// For use within single quotes. Not every sh knows the shorter $'...'.
std::string as_printf_call(const Character& character) {
    std::string escapes;
    for (const char byte : character.bytes) {
        escapes += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
    }
    return fmt::format(R"sh('"$(printf '{}')"')sh", escapes);
}

} // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
    std::vector<std::string_view> lines = split(text, '\n');
    if (lines.back().empty()) {
        lines.pop_back();
    }
    for (std::string_view& line : lines) {
        if (line.ends_with('\r')) {
            line.remove_suffix(1);
        }
    }
    return lines;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view space = " \t\r\n";
    const size_t first = text.find_first_not_of(space);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\ufeff";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string indent(std::string_view text, std::string_view prefix) {
    std::string result;
    for (const std::string_view line : lines_of(text)) {
        result += fmt::format("{}{}\n", line.empty() ? "" : prefix, line);
    }
    return result;
}

std::string_view last_lines(std::string_view text, size_t count) {
    const std::vector<std::string_view> lines = lines_of(text);
    if (lines.size() <= count) {
        return text;
    }
    if (count == 0) {
        return {};
    }
    return text.substr(static_cast<size_t>(lines[lines.size() - count].data() - text.data()));
}

std::string printable(std::string_view text) {
    return replace_unprintable(text, as_c_escape);
}

std::string one_line(std::string_view text) {
    std::string line = printable(text);
    std::ranges::replace_if(line, [](char one) { return one == '\n' || one == '\t'; }, ' ');
    return line;
}

std::string counted(size_t count, std::string_view noun) {
    std::string digits = std::to_string(count);
    for (size_t end = digits.size(); end > 3;) {
        end -= 3;
        digits.insert(end, ",");
    }

    const bool sibilant = noun.ends_with('s') || noun.ends_with("ch");
    const std::string_view plural = sibilant ? "es" : "s";
    return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : plural);
}

std::string to_hex(std::string_view bytes) {
    std::string digits;
    for (const char byte : bytes) {
        digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    return digits;
}

std::optional<std::string> from_hex(std::string_view digits) {
    std::string bytes;
    for (digits = trim(digits); !digits.empty(); digits = trim(digits.substr(2))) {
        const std::string_view two = digits.substr(0, 2);
        unsigned char byte = 0;
        if (std::from_chars(two.data(), two.data() + two.size(), byte, 16).ptr - two.data() != 2) {
            return std::nullopt;
        }
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

std::string shell_word(std::string_view word) {
    const bool plain = std::ranges::all_of(word, [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               contains("+,-./:=@_", {&letter, 1});
    });
    if (plain && !word.empty()) {
        return std::string(word);
    }

    std::string quoted = "'";
    for (const char letter : word) {
        quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return replace_unprintable(quoted + "'", as_printf_call);
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
    return std::ranges::find(choices, word) != choices.end();
}

} // namespace baton
