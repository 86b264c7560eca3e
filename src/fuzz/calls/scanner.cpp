#include "fuzz/calls/scanner.h"

#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>

namespace baton::fuzz {
namespace {

bool is_in_word(char letter) {
    return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

} // namespace

Scanner::Scanner(std::string file, std::string_view text)
    : file_(std::move(file)), rest_(without_byte_order_mark(text)) {}

void Scanner::skip() {
    bool in_comment = false;
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
        const char next = rest_.front();
        if (next == '\n' || (next == '\r' && !rest_.starts_with("\r\n"))) {
            in_comment = false;
            ++line_;
        } else if (next == '#') {
            in_comment = true;
        } else if (!in_comment && next != ' ' && next != '\t' && next != '\r') {
            return;
        }
    }
}

bool Scanner::at_end() {
    skip();
    return rest_.empty();
}

Origin Scanner::origin() {
    return {file_, at_end() ? line_of_last_ : line_};
}

bool Scanner::at_line_end() const {
    Scanner ahead = *this;
    return ahead.at_end() || ahead.line_ > line_of_last_;
}

bool Scanner::sees(std::string_view mark) {
    skip();
    return rest_.starts_with(mark);
}

bool Scanner::take(std::string_view mark) {
    if (!sees(mark)) {
        return false;
    }

    rest_.remove_prefix(mark.size());
    line_of_last_ = line_;
    return true;
}

void Scanner::expect(std::string_view mark, std::string_view where) {
    if (!take(mark)) {
        throw expected(fmt::format("\"{}\" {}", mark, where));
    }
}

std::string_view Scanner::next_word() {
    skip();
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_in_word)};
}

bool Scanner::take_word(std::string_view word) {
    return next_word() == word && take(word);
}

std::string Scanner::word(std::string_view what) {
    std::string word(next_word());
    if (word.empty()) {
        throw expected(what);
    }

    take(word);
    return word;
}

std::string Scanner::bracketed(char open, char close) {
    const Origin start = origin();
    unsigned depth = 0;

    for (size_t index = 0; index < rest_.size() && !contains("\r\n", {&rest_[index], 1}); ++index) {
        if (index > 0 && rest_[index] == close && --depth == 0) {
            std::string whole(rest_.substr(0, index + 1));
            take(whole);
            return whole;
        }
        depth += rest_[index] == open ? 1 : 0;
    }
    throw start.error(fmt::format("this {} is not closed on its line", open));
}

char Scanner::escaped(const Origin& start) {
    constexpr std::string_view letters = "0nt\\\"";
    constexpr std::string_view meanings("\0\n\t\\\"", letters.size());

    if (const size_t known = rest_.empty() ? letters.size() : letters.find(rest_.front());
        known < letters.size()) {
        rest_.remove_prefix(1);
        return meanings[known];
    }

    const std::string_view code = rest_.substr(0, 3);
    unsigned char byte = 0;
    if (code.size() < 3 || code.front() != 'x' ||
        std::from_chars(&code[1], code.data() + 3, byte, 16).ptr != code.data() + 3) {
        throw start.error(R"(a \ in a string starts one of \0, \n, \t, \\, \" and \xNN)");
    }
    rest_.remove_prefix(3);
    return static_cast<char>(byte);
}

std::string Scanner::text() {
    const Origin start = origin();
    take("\"");

    std::string bytes;
    while (!rest_.empty() && rest_.front() != '\n' && rest_.front() != '\r') {
        const char next = rest_.front();
        rest_.remove_prefix(1);
        if (next == '"') {
            return bytes;
        }
        bytes += next == '\\' ? escaped(start) : next;
    }
    throw start.error("this string does not end on its line");
}

Error Scanner::expected(std::string_view what) {
    const std::string_view word = next_word();
    if (!at_end() && static_cast<unsigned char>(rest_.front()) > '~') {
        return origin().error("only strings and comments can have characters outside ASCII",
                              "Look for a no-break space, or a typographic quote or dash.");
    }
    return origin().error(fmt::format(
        "expected {}, and found {}", what,
        at_end() ? "the end" : fmt::format("\"{}\"", word.empty() ? rest_.substr(0, 1) : word)));
}

} // namespace baton::fuzz
