#include "fuzz/syzkaller/program_text.h"

#include "fuzz/syzkaller/syntax.h"
#include "support/text.h"

#include <fmt/core.h>

namespace baton::fuzz::syzlang {
namespace {

constexpr unsigned deepest_argument = 200;

class CallParser {
public:
    CallParser(std::string_view line, const Origin& origin) : rest_(line), origin_(origin) {}

    WrittenCall run() {
        WrittenCall call = {.name = name()};
        if (take("=")) {
            call.result = std::exchange(call.name, name());
        }

        expect("(");
        call.arguments = list(")", 0);
        if (take("(")) {
            read_properties(call);
        }
        if (!trim(rest_).empty() && !take("#")) {
            throw expected("the end of the line");
        }
        return call;
    }

private:
    using Kind = Written::Kind;

    bool take(std::string_view token) {
        rest_ = trim(rest_);
        const bool is_there = rest_.starts_with(token);
        rest_.remove_prefix(is_there ? token.size() : 0);
        return is_there;
    }

    Error expected(std::string_view what) const {
        return program_mistake(
            origin_, fmt::format("expected {}, and found {}", what,
                                 rest_.empty() ? "the end of the line"
                                               : fmt::format("\"{}\"", rest_.substr(0, 20))));
    }

    void expect(std::string_view token) {
        if (!take(token)) {
            throw expected(fmt::format("\"{}\"", token));
        }
    }

    std::string name() {
        rest_ = trim(rest_);
        const size_t length = name_length(rest_);
        if (length == 0) {
            throw expected("a name");
        }
        return std::string(std::exchange(rest_, rest_.substr(length)).substr(0, length));
    }

    uint64_t number() {
        rest_ = trim(rest_);
        const std::optional<uint64_t> value = take_number(rest_);
        if (!value) {
            throw expected("an argument");
        }
        return *value;
    }

    std::optional<uint64_t> extent() { return take("/") ? std::optional(number()) : std::nullopt; }

    /// Others, such as `rerun`, only make a race likelier where nobody controls the order.
    void read_properties(WrittenCall& call) {
        do {
            const std::string property = name();
            const uint64_t value = take(":") ? number() : 0;
            call.is_async |= property == "async";
            if (property == "fail_nth") {
                call.failing_allocation = static_cast<unsigned>(value);
            }
        } while (take(","));
        expect(")");
    }

    std::vector<Written> list(std::string_view close, unsigned depth) {
        std::vector<Written> parts;
        while (!take(close)) {
            if (!parts.empty() && !take(",")) {
                throw expected(fmt::format(R"("," or "{}")", close));
            }
            parts.push_back(argument(depth + 1));
        }
        return parts;
    }

    std::string hexadecimal(std::string_view digits) const {
        const std::optional<std::string> bytes = from_hex(digits);
        if (!bytes) {
            throw program_mistake(origin_, "expected pairs of hexadecimal digits; text stands in "
                                           "single quotes");
        }
        return *bytes;
    }

    char escaped_byte() {
        constexpr std::string_view letters = R"(abfnrtv'"\)";
        constexpr std::string_view meanings = "\a\b\f\n\r\t\v'\"\\";
        if (rest_.starts_with('x') && rest_.size() > 2 && rest_[1] != ' ') {
            return hexadecimal(std::exchange(rest_, rest_.substr(3)).substr(1, 2)).front();
        }
        if (rest_.empty() || !contains(letters, rest_.substr(0, 1))) {
            throw expected("an escape such as \\n or \\x00");
        }
        return meanings[letters.find(std::exchange(rest_, rest_.substr(1)).front())];
    }

    Written text() {
        Written made = {Kind::Bytes};
        while (!rest_.empty() && !rest_.starts_with('\'')) {
            const char byte = std::exchange(rest_, rest_.substr(1)).front();
            made.text += byte == '\\' ? escaped_byte() : byte;
        }

        expect("'");
        made.extent = extent();
        return made;
    }

    Written bytes() {
        const bool is_compressed = take("$");
        const std::string_view inside = rest_.substr(0, rest_.find('"'));
        rest_.remove_prefix(inside.size());
        expect("\"");

        if (is_compressed) {
            return {.kind = Kind::CompressedBytes, .text = std::string(inside)};
        }
        return {.kind = Kind::Bytes, .text = hexadecimal(inside), .extent = extent()};
    }

    Written pointer(unsigned depth) {
        Written made = {.kind = Kind::Pointer, .is_automatic = take("AUTO")};
        if (!made.is_automatic) {
            expect("(");
            made.number = number();
            made.extent = extent();
            expect(")");
        }

        if (take("=")) {
            made.is_untyped = take("ANY=");
            made.parts.push_back(argument(depth + 1));
        }
        return made;
    }

    Written value(unsigned depth) {
        if (take("&")) {
            return pointer(depth);
        }
        if (take("'")) {
            return text();
        }
        if (take("\"")) {
            return bytes();
        }
        if (take("{")) {
            return {.kind = Kind::Structure, .parts = list("}", depth)};
        }
        if (take("[")) {
            return {.kind = Kind::Array, .parts = list("]", depth)};
        }
        if (take("@")) {
            Written option = {.kind = Kind::Union, .text = name()};
            if (take("=")) {
                option.parts.push_back(argument(depth + 1));
            }
            return option;
        }
        if (rest_.starts_with('r')) {
            return {.kind = Kind::Variable,
                    .text = name(),
                    .extent = extent(),
                    .addend = take("+") ? number() : 0};
        }
        if (take("nil")) {
            return {Kind::Nil};
        }
        return take("AUTO") ? Written{Kind::Auto} : Written{Kind::Number, number()};
    }

    Written argument(unsigned depth) {
        if (depth > deepest_argument) {
            throw program_mistake(origin_, "this is nested too deeply");
        }

        std::string result;
        if (take("<")) {
            result = name();
            expect("=>");
        }

        Written made = value(depth);
        made.result = std::move(result);
        return made;
    }

    std::string_view rest_;
    const Origin& origin_;
};

} // namespace

Error program_mistake(const Origin& origin, std::string_view cause) {
    return origin.error(cause, "A .syz file has one call on each line, as syzkaller prints them.");
}

WrittenCall parse_call(std::string_view line, const Origin& origin) {
    return CallParser(line, origin).run();
}

} // namespace baton::fuzz::syzlang
