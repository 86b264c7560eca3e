#include "support/unicode.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utf8proc.h>

namespace baton {
namespace {

constexpr char32_t first_beyond_ascii = 0x80;

bool is_printable(const Character& character) {
    if (!character.code) {
        return false;
    }

    const char32_t code = *character.code;
    const utf8proc_property_t* property = utf8proc_get_property(static_cast<int32_t>(code));
    switch (property->category) {
    case UTF8PROC_CATEGORY_CC:
        return code == '\n' || code == '\t';
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
        return false;
    case UTF8PROC_CATEGORY_LO:
        // The Hangul fillers count as letters, and are blank.
        return property->ignorable == 0;
    default:
        // XML has no way to write these two.
        return code != 0xfffe && code != 0xffff;
    }
}

size_t columns_of(const Character& character) {
    return character.code
               ? static_cast<size_t>(utf8proc_charwidth(static_cast<int32_t>(*character.code)))
               : 1;
}

/// Removes an escape of something beyond ASCII from the start of `text`, and returns its bytes.
/// Returns nothing, and leaves `text` alone, if it starts with no such escape.
std::string take_escape(std::string_view& text) {
    const size_t length = text.starts_with("\\x")   ? 4
                          : text.starts_with("\\u") ? 6
                          : text.starts_with("\\U") ? 10
                                                    : 0;
    if (length == 0 || text.size() < length) {
        return {};
    }

    uint32_t code = 0;
    const char* const end = text.data() + length;
    if (std::from_chars(text.data() + 2, end, code, 16).ptr != end || code < first_beyond_ascii) {
        return {};
    }

    std::string bytes = text[1] == 'x' ? std::string(1, static_cast<char>(code)) : to_utf8(code);
    text.remove_prefix(bytes.empty() ? 0 : length);
    return bytes;
}

} // namespace

Character take_character(std::string_view& text) {
    int32_t code = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);

    Character character = {.bytes = text.substr(0, 1)};
    if (length > 0) {
        character = {text.substr(0, static_cast<size_t>(length)), static_cast<char32_t>(code)};
    }
    text.remove_prefix(character.bytes.size());
    return character;
}

std::string_view without_last_character(std::string_view text) {
    size_t last_size = 0;
    for (std::string_view rest = text; !rest.empty();) {
        last_size = take_character(rest).bytes.size();
    }
    return text.substr(0, text.size() - last_size);
}

std::string to_utf8(char32_t code) {
    const auto number = static_cast<int32_t>(code);
    if (!utf8proc_codepoint_valid(number)) {
        return {};
    }

    std::array<uint8_t, 4> bytes = {};
    const utf8proc_ssize_t length = utf8proc_encode_char(number, bytes.data());
    return {bytes.begin(), bytes.begin() + length};
}

std::string replace_unprintable(std::string_view text,
                                const std::function<std::string(const Character&)>& spell) {
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const Character character = take_character(text);
        if (is_printable(character)) {
            result += character.bytes;
        } else {
            result += spell(character);
        }
    }
    return result;
}

std::string unescaped(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::string bytes = take_escape(text);
        result += bytes.empty() ? take_character(text).bytes : bytes;
    }
    return result;
}

size_t display_width(std::string_view text) {
    size_t width = 0;
    while (!text.empty()) {
        width += columns_of(take_character(text));
    }
    return width;
}

std::string_view first_columns(std::string_view text, size_t width) {
    size_t size = 0;
    size_t used = 0;
    for (std::string_view rest = text; !rest.empty();) {
        const Character character = take_character(rest);
        used += columns_of(character);
        if (used > width) {
            break;
        }
        size += character.bytes.size();
    }
    return text.substr(0, size);
}

std::string_view last_columns(std::string_view text, size_t width) {
    // A combining mark has no width, and goes with the letter before it.
    size_t left = display_width(text);
    for (std::string_view rest = text; !rest.empty(); text = rest) {
        const size_t columns = columns_of(take_character(rest));
        if (left <= width && columns > 0) {
            break;
        }
        left -= columns;
    }
    return text;
}

std::string padded(std::string_view text, size_t width) {
    return std::string(text) + std::string(width - std::min(width, display_width(text)), ' ');
}

} // namespace baton
