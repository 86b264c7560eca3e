#include "failure/given_text.h"

#include "failure/pattern.h"
#include "support/text.h"
#include "symbols/tokens.h"

#include <algorithm>

namespace baton {
namespace {

constexpr std::string_view escape_character = "\x1b";

/// How logs and pages show the escape character. Some drop it.
constexpr std::string_view escape_spellings[] = {"\\x1b", "\\033",  "#033",   "\\u001b", "\\e",
                                                 "^[",    "\u241b", "\ufffd", ""};

/// The length of the terminal's control sequence that `text` starts with, or 0.
size_t control_sequence_length(std::string_view text) {
    if (text.starts_with(escape_character) && text.substr(1).starts_with('[')) {
        return std::min(text.find_first_not_of("0123456789;:?", 2), text.size() - 1) + 1;
    }

    // With no real escape character, only a change of colour is certain to be no text.
    for (const std::string_view spelling : escape_spellings) {
        if (text.starts_with(spelling) && text.substr(spelling.size()).starts_with('[')) {
            const size_t end = text.find_first_not_of("0123456789;", spelling.size() + 1);
            const bool is_colour = end != std::string_view::npos && text[end] == 'm' && end > 1;
            return is_colour ? end + 1 : 0;
        }
    }
    return 0;
}

/// Where `words` first occur other than in the middle of a word, as "BUG" does in "DEBUG".
size_t find_at_word_start(std::string_view line, std::string_view words) {
    size_t at = line.find(words);
    while (at != std::string_view::npos && at > 0 && is_word_letter(line[at - 1]) &&
           is_word_letter(line[at])) {
        at = line.find(words, at + 1);
    }
    return at;
}

} // namespace

std::string without_styling(std::string_view text) {
    constexpr std::string_view no_break_space = "\u00a0";

    std::string plain;
    while (!(text = without_byte_order_mark(text)).empty()) {
        size_t length = 1;
        if (const size_t sequence = control_sequence_length(text); sequence != 0) {
            length = sequence;
        } else if (text.starts_with(no_break_space)) {
            length = no_break_space.size();
            plain += ' ';
        } else if (text.front() == '\t') {
            plain += "  ";
        } else if (text.front() == '\r') {
            // A serial console's log can end a line with several.
            length = std::min(text.find_first_not_of('\r'), text.size());
            plain += text.substr(length).starts_with('\n') ? "" : "\n";
        } else {
            plain += text.front();
        }
        text.remove_prefix(length);
    }
    return plain;
}

std::optional<std::string_view> find_phrase(std::string_view pattern, std::string_view line) {
    const bool may_start_in_word = pattern.starts_with('*');
    pattern.remove_prefix(may_start_in_word ? 1 : 0);

    const std::string_view opening = pattern.substr(0, pattern.find('*'));
    size_t start = may_start_in_word ? line.find(opening) : find_at_word_start(line, opening);
    if (start == std::string_view::npos || !match(pattern, line.substr(start))) {
        return std::nullopt;
    }

    while (may_start_in_word && start > 0 && is_word_letter(line[start - 1])) {
        --start;
    }
    return line.substr(start);
}

bool has_any_phrase(std::span<const std::string_view> patterns, std::string_view line) {
    return std::ranges::any_of(
        patterns, [&](std::string_view pattern) { return find_phrase(pattern, line).has_value(); });
}

} // namespace baton
