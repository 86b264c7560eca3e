#include "symbols/tokens.h"

#include <algorithm>
#include <iterator>

namespace baton {
namespace {

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// The length of `text` up to and including `end`, looked for from `start` on.
size_t length_through(std::string_view text, std::string_view end, size_t start) {
    const size_t found = text.find(end, start);
    return found == std::string_view::npos ? text.size() : found + end.size();
}

/// Of the comment, joined line or space that `text` starts with, or 0.
size_t blank_length(std::string_view text) {
    switch (text.front()) {
    case ' ':
    case '\t':
    case '\r':
    case '\f':
    case '\v':
        return 1;
    case '\\':
        return text.starts_with("\\\n") || text.starts_with("\\\r\n")
                   ? length_through(text, "\n", 0)
                   : 0;
    case '/':
        if (text.starts_with("//")) {
            return std::min(text.find('\n'), text.size());
        }
        return text.starts_with("/*") ? length_through(text, "*/", 2) : 0;
    default:
        return 0;
    }
}

/// A quote that is never closed, as in `#error don't`, ends with its line.
size_t quoted_length(std::string_view text) {
    size_t length = 1;
    while (length < text.size() && text[length] != '\n') {
        if (text[length] == text.front()) {
            return length + 1;
        }
        length += text[length] == '\\' ? 2 : 1;
    }
    return length;
}

size_t number_length(std::string_view text) {
    size_t length = 1;
    while (length < text.size() &&
           (is_word_letter(text[length]) || text[length] == '.' || text[length] == '\'')) {
        ++length;
    }
    return length;
}

size_t punctuation_length(std::string_view text) {
    if (text.starts_with("<<=") || text.starts_with(">>=") || text.starts_with("...")) {
        return 3;
    }
    if (text.size() < 2) {
        return 1;
    }

    const auto first_is_one_of = [&](std::string_view letters) {
        return letters.find(text[0]) != std::string_view::npos;
    };
    const bool doubled = text[1] == text[0] && first_is_one_of("+-<>&|:");
    const bool with_equals = text[1] == '=' && first_is_one_of("+-*/%&|^<>=!");
    return doubled || with_equals || text.starts_with("->") ? 2 : 1;
}

Token first_token(std::string_view text) {
    const char first = text.front();
    if (is_digit(first)) {
        return {text.substr(0, number_length(text)), TokenKind::Literal};
    }
    if (first == '"' || first == '\'') {
        return {text.substr(0, quoted_length(text)), TokenKind::Literal};
    }
    if (!is_word_letter(first)) {
        return {text.substr(0, punctuation_length(text)), TokenKind::Punctuation};
    }

    size_t length = 1;
    while (length < text.size() && is_word_letter(text[length])) {
        ++length;
    }

    const std::string_view word = text.substr(0, length);
    const std::string_view rest = text.substr(length);
    if (rest.starts_with('"') &&
        (word == "R" || word == "LR" || word == "u8R" || word == "uR" || word == "UR")) {
        const std::string delimiter(rest.substr(1, rest.find('(') - 1));
        return {text.substr(0, length_through(text, ')' + delimiter + '"', length)),
                TokenKind::Literal};
    }
    return {word, TokenKind::Word};
}

} // namespace

bool is_word_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
           is_digit(letter) || letter == '$' || static_cast<unsigned char>(letter) >= 0x80;
}

SourceText::SourceText(std::string text) : text_(std::move(text)), line_starts_{0} {
    for (size_t end = 0; (end = text_.find('\n', end)) != std::string::npos;) {
        line_starts_.push_back(++end);
    }

    // Growing the vector would cost as much as the scan. Code has about six bytes to a token.
    tokens_.reserve(text_.size() / 5);

    bool in_directive = false;
    for (std::string_view rest = text_; !rest.empty();) {
        if (rest.front() == '\n' || rest.front() == '#') {
            in_directive = rest.front() == '#';
            rest.remove_prefix(1);
        } else if (const size_t blank = blank_length(rest); blank != 0) {
            rest.remove_prefix(blank);
        } else {
            const Token token = first_token(rest);
            rest.remove_prefix(token.text.size());
            if (!in_directive) {
                tokens_.push_back(token);
            }
        }
    }
}

Token SourceText::operator[](std::ptrdiff_t index) const {
    if (index < 0 || index >= std::ssize(tokens_)) {
        return {";"};
    }
    return tokens_[static_cast<size_t>(index)];
}

std::ptrdiff_t SourceText::index_at(int line, int column) const {
    if (line < 1 || line > std::ssize(line_starts_) || column < 1) {
        return -1;
    }

    const auto row = static_cast<size_t>(line);
    const size_t offset = line_starts_[row - 1] + static_cast<size_t>(column) - 1;
    if (offset >= (row < line_starts_.size() ? line_starts_[row] : text_.size())) {
        return -1;
    }

    const char* const place = text_.data() + offset;
    const auto found = std::ranges::lower_bound(
        tokens_, place, {}, [](const Token& token) { return token.text.data(); });
    return found != tokens_.end() && found->text.data() == place ? found - tokens_.begin() : -1;
}

std::ptrdiff_t SourceText::first_in_line(int line) const {
    if (line < 1 || line > std::ssize(line_starts_)) {
        return -1;
    }

    const auto row = static_cast<size_t>(line);
    const size_t end = row < line_starts_.size() ? line_starts_[row] : text_.size();
    const auto found =
        std::ranges::lower_bound(tokens_, text_.data() + line_starts_[row - 1], {},
                                 [](const Token& token) { return token.text.data(); });
    const bool in_line = found != tokens_.end() && found->text.data() < text_.data() + end;
    return in_line ? found - tokens_.begin() : -1;
}

} // namespace baton
