#include "fuzz/calls/values.h"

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
    Evaluator(const Call& call, size_t index) : call_(call), index_(index) {}

    std::vector<Value> row(const std::vector<Type>& types, bool are_fields) const {
        std::vector<Value> values;
        uint64_t last_size = 0;

        for (const Type& type : types) {
            Value& value = values.emplace_back(evaluate(type, last_size));
            value.field = are_fields ? &type.field : nullptr;
            last_size = value.is_memory() ? value.number : last_size;
        }
        return values;
    }

private:
    Value combine(const Type& type, uint64_t chosen) const {
        Value result;
        for (size_t index = 0; index < type.parts.size(); ++index) {
            const Value part =
                (chosen >> index % 64 & 1) != 0 ? evaluate(type.parts[index], 0) : number(0);
            result.number |= part.number;
            result.text += part.text == "0" ? "" : (result.text.empty() ? "" : " | ") + part.text;
        }
        return result.text.empty() ? number(0) : result;
    }

    Value buffer(const Type& type, uint64_t seed) const {
        Value value = {.kind = Value::Kind::Bytes, .number = evaluate(type.parts[0], 0).number};
        if (seed != 0 && value.number <= most_random_bytes) {
            for (uint64_t index = 0; index < value.number; ++index) {
                value.text += static_cast<char>(baton_mix(seed, index) >> 32);
            }
        }
        return value;
    }

    Value evaluate(const Type& type, uint64_t last_size) const {
        const uint64_t choice = type.has_choice() ? call_.choices[type.slot] : 0;

        switch (type.kind) {
        case Type::Kind::Constant:
            return {.number = type.number, .text = type.text};
        case Type::Kind::Range:
            return number(type.parts[0].number +
                          (width_of(type) == 0 ? choice : choice % width_of(type)));
        case Type::Kind::One:
            return evaluate(type.parts[choice % type.parts.size()], last_size);
        case Type::Kind::Any:
            return combine(type, choice);
        case Type::Kind::All:
            return combine(type, UINT64_MAX);
        case Type::Kind::Size:
            return number(last_size);
        case Type::Kind::Use:
            return choice == 0 ? number(UINT64_MAX) : Value{Value::Kind::Use, choice - 1};
        case Type::Kind::New:
            return {Value::Kind::New, Variable{index_, type.slot}.number()};
        case Type::Kind::Text:
            return {Value::Kind::Text, type.text.size() + 1, type.text};
        case Type::Kind::Bytes:
        case Type::Kind::Output:
            return buffer(type, choice);
        case Type::Kind::Object:
            break;
        }
        return {Value::Kind::Object, type.number, type.text, row(type.parts, true)};
    }

    const Call& call_;
    size_t index_;
};

} // namespace

std::vector<Value> arguments_of(const Program& program, size_t call) {
    return Evaluator(program[call], call).row(program[call].type->arguments, false);
}

uint64_t width_of(const Type& range) {
    return range.parts[1].number - range.parts[0].number + 1;
}

} // namespace baton::fuzz
