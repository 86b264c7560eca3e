#pragma once

// Text is UTF-8 everywhere in Baton. This is the only place that decodes or measures it.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace baton {

/// One code point, or one byte that is not valid UTF-8.
struct Character {
    std::string_view bytes;
    /// Empty for an invalid byte.
    std::optional<char32_t> code;
};

/// Removes the first character from `text`, which must not be empty.
Character take_character(std::string_view& text);

std::string_view without_last_character(std::string_view text);

/// Empty if `code` is not a Unicode scalar value.
std::string to_utf8(char32_t code);

/// Replaces each character that could steer a terminal or hide in a line with what `spell` returns
/// for it. Those are invalid bytes, control characters other than newline and tab, line separators,
/// and invisible characters such as direction overrides and zero-width spaces.
std::string replace_unprintable(std::string_view text,
                                const std::function<std::string(const Character&)>& spell);

/// Turns "\u00f6", "\U0001f600" and "\xf6" back into what they stand for. Escapes of ASCII
/// characters stay as they are.
std::string unescaped(std::string_view text);

/// How many columns of a terminal printable text takes.
size_t display_width(std::string_view text);

/// The longest start, or end, of printable text that fits in `width` columns.
std::string_view first_columns(std::string_view text, size_t width);
std::string_view last_columns(std::string_view text, size_t width);

/// With spaces added at its end, up to `width` columns.
std::string padded(std::string_view text, size_t width);

} // namespace baton
