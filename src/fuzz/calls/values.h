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
        /// The same as Bytes, at `address`. Its fields are written after `text`, and are variables,
        /// and the memory that it points to.
        Placed,
        /// `text` is the bytes of a disk.
        Image,
    };

    Kind kind = Kind::Number;
    uint64_t number = 0;
    std::string text;
    std::vector<Value> fields;
    /// Null for an argument.
    const Field* field = nullptr;

    /// Where Placed memory lies, or a variable that is one of its fields.
    uint64_t address = 0;
    Encoding encoding;
    /// See Argument.
    uint64_t divisor = 1;
    uint64_t addend = 0;
    /// Placed memory that only the kernel writes to.
    bool is_output = false;

    bool is_memory() const { return kind >= Kind::Text; }
};

/// `free_address` is where the next memory goes that has no address of its own, and moves on.
std::vector<Value> arguments_of(const Program& program, size_t call, uint64_t& free_address);

/// The variable that it uses, or else the number that stands for one.
Value value_of_use(const Argument& use);

/// How many values a Range has. 0 stands for all 2^64.
uint64_t width_of(const Type& range);

} // namespace baton::fuzz
