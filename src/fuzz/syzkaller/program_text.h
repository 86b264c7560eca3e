#pragma once

#include "fuzz/calls/description.h"

namespace baton::fuzz::syzlang {

/// A program's addresses start here, wherever its memory really lies.
constexpr uint64_t first_written_address = 0x7f0000000000;

/// An argument as a program has it, before its type is known.
struct Written {
    enum class Kind : uint8_t {
        Nil,
        Auto,
        Number,
        /// `text` is its name.
        Variable,
        /// `number` is the address. Its part, if it has one, is what lies there.
        Pointer,
        /// `text` is the bytes.
        Bytes,
        CompressedBytes,
        Structure,
        Array,
        /// `text` names the option. Its part, if it has one, is the value.
        Union,
    };

    Kind kind = Kind::Nil;
    uint64_t number = 0;
    std::string text;
    std::vector<Written> parts;
    /// What follows a slash: the size of pages or bytes, or the divisor of a variable.
    std::optional<uint64_t> extent;
    uint64_t addend = 0;
    /// The variable that is to have what the kernel leaves here.
    std::string result;
    /// Of a Pointer: Baton chooses the address, and its part has no type of the description's.
    bool is_automatic = false;
    bool is_untyped = false;
};

struct WrittenCall {
    /// The variable for what it returns. May be empty.
    std::string result;
    std::string name;
    std::vector<Written> arguments;
    bool is_async = false;
    unsigned failing_allocation = 0;
};

/// A mistake in a program is bad input.
Error program_mistake(const Origin& origin, std::string_view cause);

/// `line` is not empty, and is no comment.
WrittenCall parse_call(std::string_view line, const Origin& origin);

} // namespace baton::fuzz::syzlang
