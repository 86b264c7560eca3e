#include "fuzz/calls/encoder.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/preparations.h"
#include "fuzz/calls/values.h"
#include "runtime/abi.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

namespace baton::fuzz {
namespace {

/// After each piece of memory, for a kernel that reads a whole structure from a shorter one.
constexpr uint64_t margin = 32;

#define BATON_NAME_AND_ARITY(name, count) std::pair<std::string_view, size_t>{#name, count},
constexpr std::array pseudo_calls = {BATON_PSEUDO_CALLS(BATON_NAME_AND_ARITY)};

std::optional<uint64_t> number_of_pseudo_call(std::string_view name, size_t arity) {
    const auto* const call = std::ranges::find(pseudo_calls, std::pair(name, arity));
    return call == pseudo_calls.end()
               ? std::nullopt
               : std::optional(BATON_FIRST_PSEUDO_CALL + (call - pseudo_calls.begin()));
}

bool points_to_pages(const Call& call) {
    bool found = false;
    visit_chosen(call, [&](const Argument& part) {
        found |= part.type->kind == Type::Kind::Pointer && part.parts.empty() && part.choice != 0;
    });
    return found;
}

class Encoder {
public:
    void prepare(std::string_view function) {
        steps_.push_back({.place = BATON_IN_SETUP,
                          .kind = BATON_STEP_PREPARE,
                          .value = number_of_pseudo_call(function, 0).value_or(0)});
    }

    void add(baton_place place, baton_step_kind kind) {
        steps_.push_back(
            {.place = static_cast<uint8_t>(place), .kind = static_cast<uint8_t>(kind)});
    }

    void add_call(const Program& program, size_t index) {
        const CallType& type = *program[index].type;
        const std::vector<Value> arguments = arguments_of(program, index, free_address_);
        const std::optional<uint64_t> callee = number_in_guest(type);
        is_possible_ &= callee && arguments.size() <= most_arguments;
        place_ = static_cast<uint8_t>(program[index].place);

        for (size_t number = 0; number < arguments.size(); ++number) {
            put(BATON_STEP_PASS, number, sizeof(uint64_t), arguments[number]);
        }
        const size_t result =
            type.returns_one ? variable(Variable{index, 0}.number()) : BATON_MAX_VARIABLES;
        put(BATON_STEP_CALL, result, 0, {.number = callee.value_or(0)});

        steps_.insert(steps_.end(), loads_.begin(), loads_.end());
        loads_.clear();
    }

    std::optional<std::string> bytes() const {
        const size_t size = steps_.size() * sizeof(baton_step);
        if (!is_possible_ || size > BATON_MAX_INPUT ||
            free_address_ - free_memory_begin > BATON_CALL_MEMORY ||
            variables_.size() > BATON_MAX_VARIABLES) {
            return std::nullopt;
        }
        return std::string(reinterpret_cast<const char*>(steps_.data()), size);
    }

private:
    /// The guest's number for it.
    uint64_t variable(uint64_t number) {
        return variables_.try_emplace(number, variables_.size()).first->second;
    }

    void put(baton_step_kind kind, uint64_t target, uint64_t size, const Value& value) {
        baton_step step = {.place = place_,
                           .kind = static_cast<uint8_t>(kind),
                           .size = static_cast<uint8_t>(size),
                           .target = static_cast<uint32_t>(target),
                           .value = value.number};

        if (value.kind == Value::Kind::New) {
            step.kind = BATON_STEP_LOAD;
            step.value = variable(value.number);
            loads_.push_back(step);
            return;
        }
        if (value.kind == Value::Kind::Use) {
            step.operand = BATON_VARIABLE;
            step.value = variable(value.number);
            is_possible_ &= value.divisor == 1 && value.addend == 0 &&
                            value.encoding.format == Encoding::Format::Binary;
        } else if (value.kind == Value::Kind::Placed) {
            step.value = value.address;
            place(value);
        } else if (value.is_memory()) {
            step.operand = BATON_OFFSET;
            step.value = free_address_ - free_memory_begin;
            free_address_ += (value.number + margin) / 16 * 16;
            is_possible_ &= value.kind != Value::Kind::Image;
            fill(step.value, value);
        }
        steps_.push_back(step);
    }

    void fill(uint64_t offset, const Value& memory) {
        for (const Value& value : memory.fields) {
            if (value.field->is_array) {
                fill(offset + value.field->offset, value);
            } else {
                put(BATON_STEP_STORE, offset + value.field->offset, value.field->size, value);
            }
        }

        if (memory.kind != Value::Kind::Object) {
            store(offset, memory.text);
        }
    }

    void place(const Value& memory) {
        is_possible_ &= memory.address >= free_memory_begin;
        store(memory.address - free_memory_begin, memory.text);
        for (const Value& field : memory.fields) {
            if (field.kind == Value::Kind::Placed) {
                place(field);
            } else {
                is_possible_ &= field.encoding.size <= sizeof(uint64_t);
                put(BATON_STEP_STORE, field.address - free_memory_begin, field.encoding.size,
                    field);
            }
        }
    }

    /// No two arguments share memory, and all of it is zero at first.
    void store(uint64_t offset, std::string_view bytes) {
        for (size_t done = 0; done < bytes.size(); done += sizeof(uint64_t)) {
            const size_t size = std::min(bytes.size() - done, sizeof(uint64_t));
            Value word;
            std::memcpy(&word.number, &bytes[done], size);
            if (word.number != 0) {
                put(BATON_STEP_STORE, offset + done, size, word);
            }
        }
    }

    std::vector<baton_step> steps_;
    std::vector<baton_step> loads_;
    std::map<uint64_t, uint64_t> variables_;
    uint8_t place_ = 0;
    uint64_t free_address_ = free_memory_begin;
    /// Whether the guest has steps for all that the program does.
    bool is_possible_ = true;
};

} // namespace

std::optional<uint64_t> number_in_guest(const CallType& type) {
    return type.name.starts_with("syz_")
               ? number_of_pseudo_call(type.syscall(), type.arguments.size())
               : type.number;
}

Program completed(const Program& program, const Descriptions& all) {
    return with_releases(program, all, is_race(program) ? BATON_IN_END : BATON_IN_THREAD_1);
}

std::optional<std::string> encode(const Program& program, const Descriptions& all) {
    const Program whole = completed(program, all);
    const bool is_studied = !is_race(program);
    Encoder encoder;

    if (all.has_own_layouts) {
        for (const std::string_view function : preparations_for(program, Thoroughness::Quick)) {
            encoder.prepare(function);
        }
        if (std::ranges::any_of(program, points_to_pages)) {
            encoder.prepare("map_given_memory");
        }
    }

    for (size_t index = 0; index < whole.size(); ++index) {
        if (is_studied && index <= program.size()) {
            encoder.add(BATON_IN_THREAD_1, BATON_STEP_MARK);
        }
        encoder.add_call(whole, index);
    }
    if (is_studied) {
        encoder.add(BATON_IN_END, BATON_STEP_REPORT);
    }
    return encoder.bytes();
}

} // namespace baton::fuzz
