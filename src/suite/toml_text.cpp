#include "suite/toml_text.h"

#include "support/text.h"

#include <algorithm>

namespace baton {
namespace {

bool is_space(char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

size_t end_of_line(std::string_view text, size_t at) {
    return std::min(text.find('\n', at), text.size());
}

size_t end_of_string(std::string_view text, size_t at) {
    const char quote = text[at];
    const bool is_long = text.substr(at, 3) == std::string(3, quote);
    const std::string closing(is_long ? 3 : 1, quote);

    at += closing.size();
    while (at < text.size() && !text.substr(at).starts_with(closing)) {
        at += quote == '"' && text[at] == '\\' ? 2 : 1;
    }

    // A long string may end with quotes of its own.
    return std::min(is_long ? text.find_first_not_of(quote, at) : at + 1, text.size());
}

size_t end_of_value(std::string_view text, size_t at) {
    size_t end = at;
    int depth = 0;

    while (at < text.size() && (depth > 0 || text[at] != '\n')) {
        const char letter = text[at];
        if (letter == '#') {
            at = end_of_line(text, at);
            continue;
        }

        depth += letter == '[' || letter == '{' ? 1 : 0;
        depth -= letter == ']' || letter == '}' ? 1 : 0;
        at = letter == '"' || letter == '\'' ? end_of_string(text, at) : at + 1;
        end = is_space(letter) ? end : at;
    }
    return end;
}

std::string bare_word(std::string_view text) {
    std::string word(text);
    std::erase_if(word, [](char letter) {
        return is_space(letter) || std::string_view("[]\"'").find(letter) != std::string::npos;
    });
    return word;
}

} // namespace

const Assignment* Section::find(std::string_view key) const {
    const auto found = std::ranges::find(assignments, key, &Assignment::key);
    return found == assignments.end() ? nullptr : &*found;
}

std::vector<Section> sections_of(std::string_view text) {
    std::vector<Section> sections(1);
    size_t at = text.size() - without_byte_order_mark(text).size();

    while ((at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos) {
        const size_t line_end = end_of_line(text, at);
        const size_t equals = text.substr(0, line_end).find('=', at);

        if (text[at] == '[') {
            const size_t end = end_of_value(text, at);
            sections.push_back({bare_word(text.substr(at, end - at)), at, end});
            at = end;
        } else if (text[at] == '#' || equals == std::string_view::npos) {
            at = line_end;
        } else {
            const size_t value = std::min(text.find_first_not_of(" \t", equals + 1), text.size());
            Section& section = sections.back();
            section.end = end_of_value(text, value);
            section.assignments.push_back(
                {bare_word(text.substr(at, equals - at)), at, value, section.end});
            at = section.end;
        }
    }
    return sections;
}

} // namespace baton
