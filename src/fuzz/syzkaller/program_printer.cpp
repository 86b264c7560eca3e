#include "fuzz/syzkaller/program_printer.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/syzkaller/program_text.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace baton::fuzz::syzlang {
namespace {

using Kind = Type::Kind;

std::string print_bytes(std::string_view bytes) {
    const std::string_view start = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    const bool is_text = !start.empty() && std::ranges::all_of(start, [](char byte) {
        return byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\';
    });

    if (is_text && bytes.size() == start.size() + 1) {
        return fmt::format("'{}\\x00'", start);
    }
    return (is_text ? fmt::format("'{}'", start) : fmt::format("\"{}\"", to_hex(start))) +
           (start.size() == bytes.size() ? "" : fmt::format("/{}", bytes.size()));
}

class Printer {
public:
    std::string print(const Call& call, size_t index) {
        index_ = index;
        const std::string result = call.type->returns_one ? name_of({index, 0}) + " = " : "";
        return fmt::format("{}{}({})", result, call.type->name, print(call.arguments));
    }

private:
    std::string name_of(Variable variable) {
        return fmt::format("r{}",
                           names_.try_emplace(variable.number(), names_.size()).first->second);
    }

    std::string print(std::span<const Argument> arguments) {
        std::vector<std::string> texts;
        for (const Argument& argument : arguments) {
            texts.push_back(print(argument));
        }
        return fmt::format("{}", fmt::join(texts, ", "));
    }

    std::string print_use(const Argument& use) {
        const std::string result =
            use.result ? fmt::format("<{}=>", name_of({index_, *use.result})) : "";
        const std::optional<Variable> used = Variable::of(use.choice);
        return result + (used ? name_of(*used) : fmt::format("{:#x}", use.extent));
    }

    std::string print_pointer(const Argument& pointer) {
        const uint64_t offset = pointer.choice - given_memory_begin;
        if (pointer.parts.empty()) {
            return offset < given_memory_size && pointer.extent > 0
                       ? fmt::format("&({:#x}/{:#x})=nil", first_written_address + offset,
                                     pointer.extent)
                       : fmt::format("{:#x}", pointer.choice);
        }

        const bool is_untyped = pointer.parts.front().type != pointer.type->parts.data();
        return fmt::format("&AUTO={}{}", is_untyped ? "ANY=" : "", print(pointer.parts));
    }

    /// The zeros at the end of an array of a fixed length need not be written.
    std::string print_array(const Argument& array) {
        std::span<const Argument> elements = array.parts;
        while (array.type->range.low == array.type->range.high && !elements.empty() &&
               elements.back().type->kind == Kind::Integer && elements.back().choice == 0) {
            elements = elements.first(elements.size() - 1);
        }
        return fmt::format("[{}]", print(elements));
    }

    std::string print(const Argument& argument) {
        switch (argument.type->kind) {
        case Kind::Use:
            return print_use(argument);
        case Kind::Pointer:
            return print_pointer(argument);
        case Kind::Data:
        case Kind::FileName:
        case Kind::Image:
            return print_bytes(argument.data);
        case Kind::Array:
            return print_array(argument);
        case Kind::Structure:
            return fmt::format("{{{}}}", print(argument.parts));
        case Kind::Union:
            return fmt::format("@{}={}", argument.parts.front().type->field.designator,
                               print(argument.parts));
        default:
            return fmt::format("{:#x}", argument.choice);
        }
    }

    size_t index_ = 0;
    std::map<size_t, size_t> names_;
};

} // namespace

std::vector<std::string> print_calls(const Program& program) {
    Printer printer;
    std::vector<std::string> lines;
    for (const Call& call : program) {
        lines.push_back(printer.print(call, lines.size()));
    }
    return lines;
}

} // namespace baton::fuzz::syzlang
