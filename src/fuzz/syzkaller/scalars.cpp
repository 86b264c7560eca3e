#include "fuzz/syzkaller/scalars.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>

namespace baton::fuzz::syzlang {
namespace {

using Kind = Type::Kind;
using Format = Encoding::Format;

/// Only flags or aliases that contain themselves go this deep.
constexpr unsigned deepest_reference = 16;

/// No fixed size or count is larger than a program's memory.
constexpr uint64_t largest_size = 16 << 20;

/// The bits of one unit. With 0, an array is counted in elements.
std::optional<uint64_t> unit_of_length(std::string_view name) {
    static const std::map<std::string_view, uint64_t> units = {
        {"len", 0},        {"bitsize", 1},    {"bytesize", 8}, {"bytesize2", 16},
        {"bytesize4", 32}, {"bytesize8", 64}, {"offsetof", 8}};
    const auto unit = units.find(name);
    return unit == units.end() ? std::nullopt : std::optional(unit->second);
}

const Term& argument_of(const Term& term, size_t index, const Origin& origin) {
    if (index >= term.arguments.size()) {
        throw mistake(origin, to_string(term) + " lacks an argument");
    }
    return term.arguments[index];
}

} // namespace

std::vector<std::string> path_of(const Term& term, const Origin& origin) {
    std::vector<std::string> path = {term.text};
    for (const Term& suffix : term.suffixes) {
        path.push_back(suffix.text);
    }
    if (term.kind != Term::Kind::Name || (path.size() == 1 && path[0] == "syscall")) {
        throw mistake(origin, to_string(term) + " names no field");
    }
    return path;
}

std::optional<uint64_t> Scalars::value_of(const Term& term, const Origin& origin) const {
    if (term.kind != Term::Kind::Number && term.kind != Term::Kind::Name) {
        throw mistake(origin, to_string(term) + " is no number");
    }
    return term.kind == Term::Kind::Number ? term.number : checkout_.constant(term.text);
}

std::vector<uint64_t> Scalars::values_of(std::span<const Term> terms, const Origin& origin,
                                         unsigned depth) {
    std::vector<uint64_t> values;
    for (const Term& term : terms) {
        const Declaration* flags = depth < deepest_reference ? checkout_.flags(term.text) : nullptr;
        if (flags != nullptr) {
            std::ranges::copy(values_of(flags->values, flags->origin, depth + 1),
                              std::back_inserter(values));
        } else if (const std::optional<uint64_t> value = value_of(term, origin)) {
            values.push_back(*value);
        }
    }
    return values;
}

/// A type whose constant x86-64 lacks is of no use there, but may be one option of many.
Type::Range Scalars::size_range(const Term& term, const Origin& origin) const {
    const uint64_t low = value_of(term, origin).value_or(1);
    const uint64_t high =
        term.suffixes.empty() ? low : value_of(term.suffixes[0], origin).value_or(low);
    if (low > high || low > largest_size) {
        throw mistake(origin, to_string(term) + " is no size that memory can have");
    }
    return {low, high};
}

Encoding Scalars::format_named(const Term& term, const Origin& origin) {
    if (!term.is("dec") && !term.is("hex") && !term.is("oct")) {
        throw mistake(origin, "a number's format is dec, hex or oct");
    }
    return term.is("dec")   ? Encoding{20, 0, Format::Decimal}
           : term.is("hex") ? Encoding{18, 0, Format::Hexadecimal}
                            : Encoding{23, 0, Format::Octal};
}

std::optional<Encoding> Scalars::encoding_of(const Term& term, const Origin& origin) const {
    static const std::map<std::string_view, uint8_t> sizes = {
        {"int8", 1}, {"int16", 2}, {"int32", 4}, {"int64", 8}, {"intptr", 8}};
    const bool is_big_endian = term.text.ends_with("be");
    const auto size = sizes.find(
        std::string_view(term.text).substr(0, term.text.size() - (is_big_endian ? 2 : 0)));
    if (size == sizes.end()) {
        return std::nullopt;
    }

    const uint64_t bits = term.suffixes.empty() ? 0 : size_range(term.suffixes[0], origin).low;
    if (bits > uint64_t{8} * size->second) {
        throw mistake(origin, fmt::format("{} has no {} bits", term.text, bits));
    }
    return Encoding{size->second, static_cast<uint8_t>(bits),
                    is_big_endian ? Format::BigEndian : Format::Binary};
}

/// The integer type that may follow the term's own arguments. A call's argument needs none.
Type Scalars::with_base(Type type, const Term& term, size_t own_arguments,
                        const Origin& origin) const {
    if (term.arguments.size() <= own_arguments) {
        return type;
    }

    Term base = term.arguments.back();
    for (unsigned depth = 0; depth < deepest_reference; ++depth) {
        if (const std::optional<Encoding> encoding = encoding_of(base, origin)) {
            type.encoding = *encoding;
            return type;
        }

        const Declaration* alias = checkout_.type(base.text);
        base = alias == nullptr ? base : alias->type.value_or(base);
    }
    throw mistake(origin, to_string(term.arguments.back()) + " is no integer type");
}

Type Scalars::compile_integer(const Term& term, const Origin& origin) {
    Type type = {.kind = Kind::Integer, .encoding = encoding_of(term, origin).value_or(Encoding())};
    if (term.arguments.empty()) {
        return type;
    }

    const Term& first = term.arguments[0];
    if (first.suffixes.empty()) {
        type.values = values_of({&first, 1}, origin);
        type.is_constant = checkout_.flags(first.text) == nullptr && !type.values.empty();
    } else {
        type.range = {value_of(first, origin).value_or(0),
                      value_of(first.suffixes[0], origin).value_or(0)};
    }
    return type;
}

std::vector<std::string> Scalars::strings_of(const Term& term, const Origin& origin,
                                             unsigned depth) {
    if (term.kind == Term::Kind::Text) {
        return {term.text};
    }

    const Declaration* flags = depth < deepest_reference ? checkout_.flags(term.text) : nullptr;
    if (flags == nullptr) {
        throw mistake(origin, "no strings are named " + to_string(term));
    }

    std::vector<std::string> strings;
    for (const Term& value : flags->values) {
        std::ranges::copy(strings_of(value, flags->origin, depth + 1), std::back_inserter(strings));
    }
    return strings;
}

Type Scalars::compile_string(const Term& term, const Origin& origin) {
    const std::vector<Term>& arguments = term.arguments;
    const bool is_file = !arguments.empty() && arguments[0].is("filename");
    Type type = {.kind = is_file ? Kind::FileName : Kind::Data};
    if (!arguments.empty() && !is_file) {
        type.words = strings_of(arguments[0], origin);
    }
    if (arguments.size() > 1) {
        type.range = size_range(arguments[1], origin);
    }

    for (std::string& word : type.words) {
        word.resize(std::max(word.size() + (term.is("string") ? 1 : 0), type.range.low));
    }
    const auto is_as_long = [&](const std::string& word) {
        return word.size() == type.words.front().size();
    };
    if (!type.words.empty() && std::ranges::all_of(type.words, is_as_long)) {
        type.range = {type.words.front().size(), type.words.front().size()};
    }
    return type;
}

std::optional<Type> Scalars::compile(const Term& term, const Origin& origin) {
    const auto argument = [&](size_t index) -> const Term& {
        return argument_of(term, index, origin);
    };
    const auto number = [&](size_t index) {
        return value_of(argument(index), origin).value_or(0);
    };

    if (encoding_of(term, origin)) {
        return compile_integer(term, origin);
    }
    if (term.is("const")) {
        return with_base({.kind = Kind::Integer, .values = {number(0)}, .is_constant = true}, term,
                         1, origin);
    }
    if (term.is("flags")) {
        return with_base({.kind = Kind::Integer, .values = values_of({&argument(0), 1}, origin)},
                         term, 1, origin);
    }
    if (term.is("proc")) {
        return with_base({.kind = Kind::Integer, .number = number(0), .range = {0, number(1) - 1}},
                         term, 2, origin);
    }
    if (const std::optional<uint64_t> unit = unit_of_length(term.text)) {
        return with_base({.kind = term.is("offsetof") ? Kind::Offset : Kind::Length,
                          .number = *unit,
                          .words = path_of(argument(0), origin)},
                         term, 1, origin);
    }
    if (term.is("csum")) {
        return Type{.kind = Kind::Checksum,
                    .number = argument(1).is("pseudo") ? number(2) : 0,
                    .encoding = {2, 0, Format::BigEndian},
                    .words = path_of(argument(0), origin)};
    }
    if (term.is("vma") || term.is("vma64")) {
        return Type{.kind = Kind::Pointer,
                    .range =
                        term.arguments.empty() ? Type::Range() : size_range(argument(0), origin)};
    }
    if (term.is("string") || term.is("stringnoz")) {
        return compile_string(term, origin);
    }
    if (term.is("void")) {
        return Type{.kind = Kind::Data, .range = {0, 0}};
    }
    if (term.is("glob") || term.is("text") || term.is("compressed_image")) {
        return Type{.kind = term.is("compressed_image") ? Kind::Image : Kind::Data};
    }
    return std::nullopt;
}

} // namespace baton::fuzz::syzlang
