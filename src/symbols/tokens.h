#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace baton {

enum class TokenKind {
    /// An identifier or a keyword.
    Word,
    /// A number, string or character.
    Literal,
    Punctuation,
};

struct Token {
    std::string_view text;
    TokenKind kind = TokenKind::Punctuation;
};

/// Whether it can be part of an identifier.
bool is_word_letter(char letter);

/// The tokens of a C or C++ file as it is written, without comments and preprocessor lines.
class SourceText {
public:
    explicit SourceText(std::string text);
    SourceText(const SourceText&) = delete;
    SourceText& operator=(const SourceText&) = delete;

    /// Beyond either end of the file lie semicolons, so scans stop there by themselves.
    Token operator[](std::ptrdiff_t index) const;

    std::ptrdiff_t size() const { return std::ssize(tokens_); }

    /// The index of the token that starts exactly there, or -1. Both count from 1; columns are
    /// bytes.
    std::ptrdiff_t index_at(int line, int column) const;

    /// The index of the line's first token, or -1.
    std::ptrdiff_t first_in_line(int line) const;

private:
    std::string text_;
    std::vector<size_t> line_starts_;
    std::vector<Token> tokens_;
};

} // namespace baton
