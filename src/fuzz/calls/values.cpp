#include "fuzz/calls/values.h"

#include "fuzz/calls/placement.h"
#include "runtime/core/hash.h"

#include <fmt/core.h>

namespace baton::fuzz {
namespace {

/// More would make a test case unreadable, so longer buffers are zero.
constexpr uint64_t most_random_bytes = 64;

Value number(uint64_t value) {
    return {.number = value, .text = std::to_string(static_cast<int64_t>(value))};
}

class Evaluator {
public:
    Evaluator(size_t index, uint64_t& free_address) : index_(index), free_address_(free_address) {}

    std::vector<Value> row(const std::vector<Argument>& arguments, bool are_fields) const {
        std::vector<Value> values;
        uint64_t last_size = 0;

        for (const Argument& argument : arguments) {
            Value& value = values.emplace_back(evaluate(argument, last_size));
            value.field = are_fields ? &argument.type->field : nullptr;
            last_size = value.is_memory() ? value.number : last_size;
        }
        return values;
    }

private:
    Value combine(const Argument& flags, uint64_t chosen) const {
        Value result;
        for (size_t index = 0; index < flags.parts.size(); ++index) {
            const Value part =
                (chosen >> index % 64 & 1) != 0 ? evaluate(flags.parts[index], 0) : number(0);
            result.number |= part.number;
            result.text += part.text == "0" ? "" : (result.text.empty() ? "" : " | ") + part.text;
        }
        return result.text.empty() ? number(0) : result;
    }

    Value buffer(const Argument& bytes, uint64_t seed) const {
        Value value = {.kind = Value::Kind::Bytes, .number = evaluate(bytes.parts[0], 0).number};
        if (seed != 0 && value.number <= most_random_bytes) {
            for (uint64_t index = 0; index < value.number; ++index) {
                value.text += static_cast<char>(baton_mix(seed, index) >> 32);
            }
        }
        return value;
    }

    Value evaluate(const Argument& argument, uint64_t last_size) const {
        const Type& type = *argument.type;
        const uint64_t choice = argument.choice;

        switch (type.kind) {
        case Type::Kind::Constant:
            return {.number = type.number, .text = type.text};
        case Type::Kind::Range:
            return number(type.parts[0].number +
                          (width_of(type) == 0 ? choice : choice % width_of(type)));
        case Type::Kind::One:
            return evaluate(argument.parts[choice % type.parts.size()], last_size);
        case Type::Kind::Any:
            return combine(argument, choice);
        case Type::Kind::All:
            return combine(argument, UINT64_MAX);
        case Type::Kind::Size:
            return number(last_size);
        case Type::Kind::Use:
            return value_of_use(argument);
        case Type::Kind::New:
            return {Value::Kind::New, Variable{index_, type.slot}.number()};
        case Type::Kind::Text:
            return {Value::Kind::Text, type.text.size() + 1, type.text};
        case Type::Kind::Bytes:
        case Type::Kind::Output:
            return buffer(argument, choice);
        case Type::Kind::Object:
            return {Value::Kind::Object, type.number, type.text, row(argument.parts, true)};
        default:
            return place_argument(argument, index_, free_address_);
        }
    }

    size_t index_;
    uint64_t& free_address_;
};

} // namespace

Value value_of_use(const Argument& use) {
    if (use.choice == 0) {
        return number(use.extent);
    }
    return {.kind = Value::Kind::Use,
            .number = use.choice - 1,
            .divisor = use.divisor,
            .addend = use.addend};
}

std::vector<Value> arguments_of(const Program& program, size_t call, uint64_t& free_address) {
    return Evaluator(call, free_address).row(program[call].arguments, false);
}

uint64_t width_of(const Type& range) {
    return range.parts[1].number - range.parts[0].number + 1;
}

} // namespace baton::fuzz
