#pragma once

#include "fuzz/syzkaller/checkout.h"

namespace baton::fuzz::syzlang {

/// Compiles constants, and the built-in types that contain no other: numbers, lengths and strings.
class Scalars {
public:
    explicit Scalars(Checkout& checkout) : checkout_(checkout) {}

    /// Nothing if it is none of those types.
    std::optional<Type> compile(const Term& term, const Origin& origin);

    /// Nothing for a constant that x86-64 does not have.
    std::optional<uint64_t> value_of(const Term& term, const Origin& origin) const;

    /// With the values of the flags that they name, and without those that x86-64 does not have.
    std::vector<uint64_t> values_of(std::span<const Term> terms, const Origin& origin,
                                    unsigned depth = 0);

    /// A size, or two with a colon between them.
    Type::Range size_range(const Term& term, const Origin& origin) const;

    /// For `dec`, `hex` or `oct`.
    static Encoding format_named(const Term& term, const Origin& origin);

private:
    std::optional<Encoding> encoding_of(const Term& term, const Origin& origin) const;
    Type with_base(Type type, const Term& term, size_t own_arguments, const Origin& origin) const;
    Type compile_integer(const Term& term, const Origin& origin);
    Type compile_string(const Term& term, const Origin& origin);
    std::vector<std::string> strings_of(const Term& term, const Origin& origin, unsigned depth = 0);

    Checkout& checkout_;
};

/// The names of `a:b:c`.
std::vector<std::string> path_of(const Term& term, const Origin& origin);

} // namespace baton::fuzz::syzlang
