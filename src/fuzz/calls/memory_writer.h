#pragma once

#include "fuzz/calls/values.h"

#include <set>

namespace baton::fuzz {

/// Writes the C that fills memory at fixed addresses, with the functions of helpers.h.
class MemoryWriter {
public:
    /// Gives the C expression for a Use, or the variable for a New.
    using VariableText = std::function<std::string(const Value&)>;

    explicit MemoryWriter(VariableText variable_text) : variable_text_(std::move(variable_text)) {}

    /// Adds the statements that come before a call, and those that fetch its results.
    void write(const Value& placed, std::string& stores, std::string& loads);

    /// The statements that map all that has been written, for the start of a run.
    std::string set_up() const;

private:
    void write_variable(const Value& use, std::string& stores) const;

    VariableText variable_text_;
    std::set<uint64_t> pages_;
};

/// The definition of an array of `struct extent` with the bytes of a disk.
std::string image_definition(std::string_view name, std::string_view image);

} // namespace baton::fuzz
