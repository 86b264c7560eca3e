// The syntax of syzlang, the language of syzkaller's descriptions.

#pragma once

#include "fuzz/calls/description.h"

namespace baton::fuzz::syzlang {

/// A type, a constant, a literal or an expression: `len[header:data, int16]`, `4`, `a == b`.
struct Term {
    enum class Kind : uint8_t {
        Name,
        Number,
        Text,
        /// `text` is the operator, and the arguments are its operands.
        Operation,
    };

    Kind kind = Kind::Name;
    std::string text;
    uint64_t number = 0;
    /// What follows it after colons: the end of a range, the rest of a path, or a width in bits.
    std::vector<Term> suffixes;
    std::vector<Term> arguments;

    bool is(std::string_view name) const { return kind == Kind::Name && text == name; }
};

/// Equal for equal terms.
std::string to_string(const Term& term);

/// An argument of a call, or a field.
struct Member {
    std::string name;
    Term type;
    std::vector<Term> attributes;
    unsigned line = 0;
};

struct Declaration {
    enum class Kind : uint8_t {
        Call,
        Resource,
        Flags,
        Alias,
        Structure,
        Union,
    };

    Kind kind = Kind::Call;
    std::string name;
    Origin origin;
    /// Of a template.
    std::vector<std::string> parameters;
    /// What a call returns, a resource is a sort of, or an alias stands for.
    std::optional<Term> type;
    /// Of flags, or the special ones of a resource.
    std::vector<Term> values;
    std::vector<Member> members;
    std::vector<Term> attributes;
};

/// A mistake in the descriptions is bad input.
Error mistake(const Origin& origin, std::string_view cause);

/// `text` is one whole declaration, which starts at `origin`.
Declaration parse_declaration(std::string_view text, const Origin& origin);

/// Takes a number from the start of `text`, if it has one as C would write it.
std::optional<uint64_t> take_number(std::string_view& text);

/// The length of the name that `text` starts with.
size_t name_length(std::string_view text);

} // namespace baton::fuzz::syzlang
