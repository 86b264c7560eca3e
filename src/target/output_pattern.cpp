#include "target/output_pattern.h"

#include "support/error.h"
#include "support/unicode.h"

#include <array>
#include <fmt/core.h>

namespace baton {
namespace {

/// Moves the first `count` characters of `rest` to the end of `result`.
void keep(std::string_view& rest, size_t count, std::string& result) {
    count = std::min(count, rest.size());
    result += rest.substr(0, count);
    rest.remove_prefix(count);
}

/// Does the same for a prefix that becomes another text. Returns whether `rest` has that prefix.
bool rewrite(std::string_view& rest, std::string_view prefix, std::string_view text,
             std::string& result) {
    if (!rest.starts_with(prefix)) {
        return false;
    }

    result += text;
    rest.remove_prefix(prefix.size());
    return true;
}

/// In POSIX's brackets a backslash is an ordinary character, and so is a `]` that comes first. So
/// `[/\]` is a whole set of two, and `[]a]` is another.
void rewrite_brackets(std::string_view& rest, std::string& result) {
    keep(rest, rest.starts_with("[^") ? 2 : 1, result);
    keep(rest, rest.starts_with(']') ? 1 : 0, result);

    while (!rest.empty() && !rest.starts_with(']')) {
        if (rest.starts_with("[:") || rest.starts_with("[.") || rest.starts_with("[=")) {
            const size_t end = rest.find(std::string{rest[1], ']'}, 2);
            keep(rest, end == std::string_view::npos ? rest.size() : end + 2, result);
        } else if (!rewrite(rest, R"(\d)", "[:digit:]", result) &&
                   !rewrite(rest, R"(\s)", "[:space:]", result) &&
                   !rewrite(rest, R"(\w)", "[:alnum:]_", result)) {
            keep(rest, rest.starts_with(R"(\\)") ? 2 : 1, result);
        }
    }
    keep(rest, 1, result);
}

/// `.*` would stop at a byte that is no UTF-8, so each becomes the character of its number.
std::string as_characters(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const Character next = take_character(text);
        result += to_utf8(next.code.value_or(static_cast<unsigned char>(next.bytes.front())));
    }
    return result;
}

} // namespace

OutputPattern::OutputPattern(std::string text)
    : text_(std::move(text)), locale_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)) {
    if (locale_ == nullptr) {
        throw system_failure("load the locale C.UTF-8");
    }

    const locale_t usual = uselocale(locale_);
    const int code = regcomp(&regex_, with_digit_classes(as_characters(text_)).c_str(),
                             REG_EXTENDED | REG_NOSUB);
    uselocale(usual);

    if (code != 0) {
        std::array<char, 128> cause = {};
        regerror(code, &regex_, cause.data(), cause.size());
        freelocale(locale_);
        throw bad_input(fmt::format("{} is no regular expression: {}", text_, cause.data()),
                        "The syntax is that of grep -E. Write \\( for a parenthesis.");
    }
}

OutputPattern::~OutputPattern() {
    regfree(&regex_);
    freelocale(locale_);
}

bool OutputPattern::matches(std::string_view text, bool has_start, bool has_end) const {
    const int flags = (has_start ? 0 : REG_NOTBOL) | (has_end ? 0 : REG_NOTEOL);
    const std::string line = as_characters(text);
    regmatch_t range = {0, static_cast<regoff_t>(line.size())};
    const locale_t usual = uselocale(locale_);
    const int code = regexec(&regex_, line.c_str(), 1, &range, flags | REG_STARTEND);
    uselocale(usual);
    return code == 0;
}

Failure OutputPattern::failure_for(std::string_view line) const {
    return {"output", "output matches " + text_, std::string(line) + "\n"};
}

std::string with_digit_classes(std::string_view pattern) {
    std::string result;
    while (!pattern.empty()) {
        if (pattern.starts_with('[')) {
            rewrite_brackets(pattern, result);
        } else if (!rewrite(pattern, R"(\d)", "[0-9]", result) &&
                   !rewrite(pattern, R"(\D)", "[^0-9]", result) &&
                   !rewrite(pattern, "\n", "|", result)) {
            keep(pattern, pattern.starts_with('\\') ? 2 : 1, result);
        }
    }
    return result;
}

} // namespace baton
