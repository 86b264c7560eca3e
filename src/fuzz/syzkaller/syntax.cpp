#include "fuzz/syzkaller/syntax.h"

#include "support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <fmt/core.h>

namespace baton::fuzz::syzlang {
namespace {

constexpr unsigned deepest_term = 32;

/// The loosest first.
constexpr std::array<std::string_view, 3> operator_levels = {"||", "== !=", "&"};

class Parser {
public:
    Parser(std::string_view text, Origin origin) : rest_(text), origin_(std::move(origin)) {}

    Declaration run() {
        Declaration made = {.name = name(), .origin = origin_};
        if (made.name == "resource" && name_length(rest()) > 0) {
            read_resource(made);
        } else if (made.name == "type" && name_length(rest()) > 0) {
            read_named_type(made);
        } else if (take("=")) {
            made.kind = Declaration::Kind::Flags;
            made.values = terms();
        } else if (take("(")) {
            read_call(made);
        } else {
            read_aggregate(made);
        }

        if (!at_line_end()) {
            throw expected("the end of the line");
        }
        return made;
    }

private:
    /// From the next token of this line on.
    std::string_view rest() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
        if (rest_.starts_with('#')) {
            rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
        }
        return rest_;
    }

    bool at_line_end() { return rest().empty() || rest_.starts_with('\n'); }

    bool take(std::string_view token) {
        const bool is_there = rest().starts_with(token);
        rest_.remove_prefix(is_there ? token.size() : 0);
        return is_there;
    }

    Error expected(std::string_view what) {
        const std::string_view next = rest().substr(0, std::min<size_t>(rest_.find('\n'), 20));
        return mistake(origin_, fmt::format("expected {}, and found {}", what,
                                            next.empty() ? "the end of the line"
                                                         : fmt::format("\"{}\"", trim(next))));
    }

    void expect(std::string_view token) {
        if (!take(token)) {
            throw expected(fmt::format("\"{}\"", token));
        }
    }

    std::string name() {
        const std::string word(rest().substr(0, name_length(rest_)));
        if (word.empty()) {
            throw expected("a name");
        }
        rest_.remove_prefix(word.size());
        return word;
    }

    std::string_view quoted(char quote) {
        const size_t end = rest_.find_first_of(std::string{quote, '\n'});
        if (end == std::string_view::npos || rest_[end] != quote) {
            throw mistake(origin_, "a quote is not closed");
        }
        return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
    }

    uint64_t number() {
        const std::optional<uint64_t> value = take_number(rest_);
        if (!value) {
            throw expected("a number of up to 64 bits");
        }
        return *value;
    }

    Term atom() {
        if (take("\"")) {
            return {Term::Kind::Text, std::string(quoted('"'))};
        }
        if (take("`")) {
            const std::optional<std::string> bytes = from_hex(quoted('`'));
            if (!bytes) {
                throw mistake(origin_, "only pairs of hexadecimal digits can stand in backquotes");
            }
            return {Term::Kind::Text, *bytes};
        }
        if (rest_.size() > 2 && rest_[0] == '\'' && rest_[2] == '\'') {
            const auto letter = static_cast<uint8_t>(std::exchange(rest_, rest_.substr(3))[1]);
            return {.kind = Term::Kind::Number, .number = letter};
        }
        if (rest_.starts_with('-') || (!rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9')) {
            return {.kind = Term::Kind::Number, .number = number()};
        }
        return {Term::Kind::Name, name()};
    }

    Term operand() {
        if (++depth_ > deepest_term) {
            throw mistake(origin_, "this is nested too deeply");
        }

        Term made;
        if (take("(")) {
            made = term();
            expect(")");
        } else {
            made = atom();
            while (take(":") || take("-")) {
                made.suffixes.push_back(atom());
            }
            if (take("[")) {
                made.arguments = terms();
                expect("]");
            }
        }
        --depth_;
        return made;
    }

    Term term(size_t level = 0) {
        if (level == operator_levels.size()) {
            return operand();
        }

        const std::vector<std::string_view> signs = split(operator_levels.at(level), ' ');
        Term left = term(level + 1);
        for (unsigned count = 0; count < deepest_term; ++count) {
            const auto sign = std::ranges::find_if(signs, [&](auto one) { return take(one); });
            if (sign == signs.end()) {
                break;
            }

            Term operation = {Term::Kind::Operation, std::string(*sign)};
            operation.arguments.push_back(std::move(left));
            operation.arguments.push_back(term(level + 1));
            left = std::move(operation);
        }
        return left;
    }

    std::vector<Term> terms() {
        std::vector<Term> list;
        do {
            list.push_back(term());
        } while (take(","));
        return list;
    }

    std::vector<Term> attributes(std::string_view open, std::string_view close) {
        std::vector<Term> list;
        if (take(open)) {
            list = terms();
            expect(close);
        }
        return list;
    }

    void read_resource(Declaration& made) {
        made.kind = Declaration::Kind::Resource;
        made.name = name();
        expect("[");
        made.type = term();
        expect("]");
        if (take(":")) {
            made.values = terms();
        }
    }

    /// A union's bracket ends its line, which tells it from that of a template's parameters.
    bool sees_aggregate() {
        Parser ahead = *this;
        return ahead.take("{") || (ahead.take("[") && ahead.at_line_end());
    }

    void read_named_type(Declaration& made) {
        made.name = name();
        if (!sees_aggregate()) {
            for (const Term& parameter : attributes("[", "]")) {
                made.parameters.push_back(parameter.text);
            }
        }

        if (sees_aggregate()) {
            read_aggregate(made);
        } else {
            made.kind = Declaration::Kind::Alias;
            made.type = term();
        }
    }

    void read_call(Declaration& made) {
        while (!take(")")) {
            if (!made.members.empty()) {
                expect(",");
            }
            made.members.push_back({name(), term(), {}, origin_.line});
        }
        if (name_length(rest()) > 0) {
            made.type = term();
        }
        made.attributes = attributes("(", ")");
    }

    void read_aggregate(Declaration& made) {
        const bool is_union = take("[");
        if (!is_union && !take("{")) {
            throw expected(R"("(", "=", "{" or "[")");
        }
        made.kind = is_union ? Declaration::Kind::Union : Declaration::Kind::Structure;

        for (;;) {
            if (!take("\n")) {
                throw expected(rest_.empty() ? "a closing bracket" : "the end of the line");
            }
            ++origin_.line;
            if (take(is_union ? "]" : "}")) {
                break;
            }
            if (!at_line_end()) {
                made.members.push_back({name(), term(), attributes("(", ")"), origin_.line});
            }
        }

        if (made.members.empty()) {
            throw mistake(made.origin, made.name + " has no field");
        }
        made.attributes = attributes("[", "]");
    }

    std::string_view rest_;
    Origin origin_;
    unsigned depth_ = 0;
};

} // namespace

std::string to_string(const Term& term) {
    std::string text = term.kind == Term::Kind::Number ? std::to_string(term.number)
                       : term.kind == Term::Kind::Text ? '"' + term.text + '"'
                                                       : term.text;
    for (const Term& suffix : term.suffixes) {
        text += ":" + to_string(suffix);
    }
    for (const Term& argument : term.arguments) {
        text += (&argument == term.arguments.data() ? "[" : ", ") + to_string(argument);
    }
    return term.arguments.empty() ? text : text + "]";
}

Error mistake(const Origin& origin, std::string_view cause) {
    return origin.error(cause, "Mend that description, or give another checkout with --syzkaller.");
}

Declaration parse_declaration(std::string_view text, const Origin& origin) {
    return Parser(text, origin).run();
}

std::optional<uint64_t> take_number(std::string_view& text) {
    const bool is_negative = text.starts_with('-');
    std::string_view digits = text.substr(is_negative ? 1 : 0);
    const int base = digits.starts_with("0x") ? 16 : digits.starts_with('0') ? 8 : 10;
    digits.remove_prefix(base == 16 ? 2 : 0);

    uint64_t value = 0;
    const auto [end, problem] =
        std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (problem != std::errc()) {
        return std::nullopt;
    }

    text.remove_prefix(end - text.data());
    return is_negative ? -value : value;
}

size_t name_length(std::string_view text) {
    const auto end = std::ranges::find_if(text, [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '_' && letter != '$';
    });
    return end - text.begin();
}

} // namespace baton::fuzz::syzlang
