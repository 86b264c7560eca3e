#include "fuzz/calls/encoder.h"

#include "fuzz/calls/values.h"
#include "runtime/abi.h"

#include <cstring>
#include <map>

namespace baton::fuzz {
namespace {

/// After each piece of memory, for a kernel that reads a whole structure from a shorter one.
constexpr uint64_t margin = 32;

class Encoder {
public:
    void add(baton_place place, baton_step_kind kind) {
        steps_.push_back(
            {.place = static_cast<uint8_t>(place), .kind = static_cast<uint8_t>(kind)});
    }

    void add_call(const Program& program, size_t index) {
        const CallType& type = *program[index].type;
        const std::vector<Value> arguments = arguments_of(program, index, used_);
        place_ = static_cast<uint8_t>(program[index].place);

        for (size_t number = 0; number < arguments.size(); ++number) {
            put(BATON_STEP_PASS, number, sizeof(uint64_t), arguments[number]);
        }
        const size_t result =
            type.returns_one ? variable(Variable{index, 0}.number()) : BATON_MAX_VARIABLES;
        put(BATON_STEP_CALL, result, 0, {.number = type.number});

        steps_.insert(steps_.end(), loads_.begin(), loads_.end());
        loads_.clear();
    }

    std::optional<std::string> bytes() const {
        const size_t size = steps_.size() * sizeof(baton_step);
        if (size > BATON_MAX_INPUT || used_ > BATON_CALL_MEMORY ||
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
        } else if (value.is_memory()) {
            step.operand = BATON_OFFSET;
            step.value = used_;
            used_ += (value.number + margin) / 16 * 16;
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

        const size_t length = memory.kind == Value::Kind::Object ? 0 : memory.text.size();
        for (size_t done = 0; done < length; done += sizeof(uint64_t)) {
            const size_t size = std::min(length - done, sizeof(uint64_t));
            Value word;
            std::memcpy(&word.number, &memory.text[done], size);
            put(BATON_STEP_STORE, offset + done, size, word);
        }
    }

    std::vector<baton_step> steps_;
    std::vector<baton_step> loads_;
    std::map<uint64_t, uint64_t> variables_;
    uint8_t place_ = 0;
    uint64_t used_ = 0;
};

} // namespace

Program completed(const Program& program, const Descriptions& all) {
    return with_releases(program, all, is_race(program) ? BATON_IN_END : BATON_IN_THREAD_1);
}

std::optional<std::string> encode(const Program& program, const Descriptions& all) {
    const Program whole = completed(program, all);
    const bool is_studied = !is_race(program);
    Encoder encoder;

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
