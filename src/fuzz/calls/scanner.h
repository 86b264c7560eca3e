#pragma once

#include "fuzz/calls/description.h"

namespace baton::fuzz {

/// Reads a description file piece by piece. Spaces, line ends and comments only keep words apart.
class Scanner {
public:
    /// The text must outlive it.
    Scanner(std::string file, std::string_view text);

    bool at_end();

    /// Of the next piece.
    Origin origin();

    /// Whether nothing but a comment follows the last piece on its line.
    bool at_line_end() const;

    bool sees(std::string_view mark);
    bool take(std::string_view mark);
    void expect(std::string_view mark, std::string_view where);

    /// Letters, digits and underscores. Empty if something else comes next.
    std::string_view next_word();
    bool take_word(std::string_view word);
    /// `what` is for the message if there is none: "a resource's name".
    std::string word(std::string_view what);

    /// From the bracket that comes next to the one that closes it.
    std::string bracketed(char open, char close);

    /// The bytes of the string in quotes that comes next.
    std::string text();

    /// "expected WHAT, and found ...".
    Error expected(std::string_view what);

private:
    void skip();
    char escaped(const Origin& start);

    std::string file_;
    std::string_view rest_;
    unsigned line_ = 1;
    unsigned line_of_last_ = 1;
};

} // namespace baton::fuzz
