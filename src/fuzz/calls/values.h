#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz {

/// What a call's choices make of a type. The guest's steps and the C source both come from this, so
/// they do the same.
struct Value {
    enum class Kind : uint8_t {
        /// `text` is how C writes it.
        Number,
        /// `number` is that of the variable that is used or set.
        Use,
        New,
        /// Memory of `number` bytes. It starts with `text`, and the rest is zero.
        Text,
        Bytes,
        /// `text` is its C type.
        Object,
    };

    Kind kind = Kind::Number;
    uint64_t number = 0;
    std::string text;
    std::vector<Value> fields;
    /// Null for an argument.
    const Field* field = nullptr;

    bool is_memory() const { return kind >= Kind::Text; }
};

std::vector<Value> arguments_of(const Program& program, size_t call);

/// How many values a Range has. 0 stands for all 2^64.
uint64_t width_of(const Type& range);

} // namespace baton::fuzz
