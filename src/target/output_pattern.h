#pragma once

#include "failure/failure.h"

#include <clocale>
#include <regex.h>
#include <string>
#include <string_view>

namespace baton {

/// The pattern of --fail-on-output: an extended regular expression that may use \d, \s and \w.
/// It is no std::regex, which recurses for each character and overflows the stack on a long line.
class OutputPattern {
public:
    /// A text that is no regular expression is bad input.
    explicit OutputPattern(std::string text);
    OutputPattern(const OutputPattern&) = delete;
    OutputPattern& operator=(const OutputPattern&) = delete;
    ~OutputPattern();

    /// For a part of a line, `^` matches only if it has the line's start, and `$` its end.
    bool matches(std::string_view text, bool has_start = true, bool has_end = true) const;

    Failure failure_for(std::string_view line) const;

private:
    std::string text_;
    locale_t locale_;
    regex_t regex_ = {};
};

/// The pattern as regcomp(3) takes it. POSIX has no \d, nor \s and \w in brackets: glibc would take
/// them for letters without a word.
std::string with_digit_classes(std::string_view pattern);

} // namespace baton
