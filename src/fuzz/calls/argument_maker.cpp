#include "fuzz/calls/argument_maker.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/structure.h"

#include <algorithm>
#include <array>
#include <bit>

namespace baton::fuzz {
namespace {

using Kind = Type::Kind;

/// Beyond these, the rest of a call gets its defaults.
constexpr unsigned most_parts = 200;
constexpr unsigned deepest_part = 16;

/// A resource that lies deeper than a structure's field is seldom what a call works on.
constexpr unsigned deepest_needed_use = 2;

/// Calls meet through few names and pages more often than through many.
constexpr std::array<std::string_view, 6> file_names = {"./file0", "./file0", "./file1",
                                                        "./file1", ".",       "./file0/file0"};
constexpr uint64_t usual_pages = 8;

/// Only so many bytes are not zero, as each word is a step for the guest.
constexpr uint64_t most_chosen_bytes = 64;

bool can_change(const Argument& argument, Direction direction) {
    const Type& type = *argument.type;
    const bool has_fixed_length = type.range.low == type.range.high;

    switch (type.kind) {
    case Kind::Integer:
        return !type.is_constant && direction != Direction::Out;
    case Kind::Use:
    case Kind::FileName:
        return direction != Direction::Out;
    case Kind::Data:
        return type.words.size() != 1 && type.range.high > 0 &&
               (direction != Direction::Out || !has_fixed_length);
    case Kind::Array:
        return !has_fixed_length;
    case Kind::Union:
        return !type.is_conditional_union();
    case Kind::Pointer:
        return type.is_optional || argument.parts.empty();
    default:
        return false;
    }
}

} // namespace

ArgumentMaker::Position ArgumentMaker::Position::inside(const Type& type) const {
    return {type.kind == Kind::Pointer ? type.direction : direction, depth + 1};
}

void ArgumentMaker::walk(Argument& argument, Position position, const Visit& visit) {
    position.direction = argument.type->field.direction.value_or(position.direction);
    visit(argument, position);

    position = position.inside(*argument.type);
    for (Argument& part : argument.parts) {
        position.direction = part.type->field.starts_overlay ? Direction::Out : position.direction;
        walk(part, position, visit);
    }
}

/// Some lists are of bits, and some of alternatives. A description does not say which.
uint64_t ArgumentMaker::choose_flags(const std::vector<uint64_t>& values) {
    const auto bits = static_cast<size_t>(
        std::ranges::count_if(values, [](uint64_t value) { return std::popcount(value) <= 1; }));
    const bool are_bits = bits * 4 > values.size() * 3;
    if (are_bits && dice_.one_in(4)) {
        return 0;
    }

    uint64_t chosen = dice_.among(values);
    while (dice_.one_in(are_bits ? 2 : 16)) {
        chosen |= dice_.among(values);
    }
    return chosen;
}

uint64_t ArgumentMaker::choose_number(const Type& type) {
    if (type.is_constant) {
        return type.values.front();
    }
    if (!type.values.empty()) {
        return choose_flags(type.values);
    }

    // A range may begin below zero.
    const uint64_t width = type.range.high - type.range.low + 1;
    if (width != 0) {
        const uint64_t span = dice_.one_in(2) ? std::min<uint64_t>(width, 2) : width;
        return dice_.one_in(8) ? type.range.high : type.range.low + dice_.below(span);
    }

    const unsigned bits = 8 * std::min<unsigned>(type.encoding.size, sizeof(uint64_t));
    const uint64_t power = uint64_t{1} << dice_.below(dice_.one_in(2) ? bits : std::min(bits, 14U));
    switch (dice_.below(10)) {
    case 0:
        return UINT64_MAX;
    case 1:
        return power - 1;
    case 2:
    case 3:
        return power;
    case 4:
        return dice_.below(256);
    case 5:
    case 6:
        return dice_.below(5);
    default:
        return 0;
    }
}

uint64_t ArgumentMaker::choose_count(Type::Range range, uint64_t usual_most) {
    const uint64_t extra = dice_.below(std::min(range.high - range.low, usual_most) + 1);
    const bool is_empty = range.low + extra == 0 && range.high > 0;
    return is_empty && !dice_.one_in(4) ? 1 : range.low + extra;
}

std::string ArgumentMaker::choose_bytes(const Type& type, Direction direction) {
    std::string bytes;
    if (direction != Direction::Out && type.kind == Kind::FileName) {
        bytes = std::string(dice_.among(file_names)) + '\0';
    } else if (direction != Direction::Out && !type.words.empty()) {
        bytes = dice_.among(type.words);
    } else {
        bytes.resize(
            choose_count(type.range, dice_.one_in(8) ? 2 * page_bytes : most_chosen_bytes));
        const bool is_zero = direction == Direction::Out || dice_.one_in(2);
        std::generate_n(bytes.begin(), is_zero ? 0 : std::min(bytes.size(), most_chosen_bytes),
                        [&] { return static_cast<char>(dice_.any()); });
    }

    bytes.resize(fixed_size_of(type).value_or(bytes.size()));
    return bytes;
}

Argument ArgumentMaker::make_pointer(const Type& type, Position position) {
    if (type.is_optional && dice_.one_in(4)) {
        return {.type = &type, .extent = 0};
    }
    if (!type.parts.empty()) {
        return {.type = &type, .parts = {make(type.parts.front(), position.inside(type))}};
    }

    const uint64_t pages = std::clamp<uint64_t>(choose_count(type.range, usual_pages / 2), 1,
                                                given_memory_size / page_bytes - usual_pages);
    return {.type = &type,
            .choice = given_memory_begin + dice_.below(usual_pages) * page_bytes,
            .extent = pages * page_bytes};
}

Argument ArgumentMaker::make_array(const Type& type, Position position) {
    Argument array = {&type};
    for (uint64_t left = choose_count(type.range, 3); left > 0; --left) {
        array.parts.push_back(make(type.parts.front(), position.inside(type)));
    }
    return array;
}

/// A conditional field gets a value. If its condition does not hold, settle() takes that away.
Argument ArgumentMaker::make_union(const Type& type, Position position) {
    const std::vector<Type>& options = type.aggregate->fields;
    const uint64_t choice = type.aggregate->name.empty() ? 0 : dice_.below(options.size());
    return {&type, choice, {make(options[choice], position.inside(type))}};
}

Argument ArgumentMaker::make(const Type& type, Position position) {
    position.direction = type.field.direction.value_or(position.direction);
    if (++parts_ > most_parts || position.depth > deepest_part) {
        return default_argument(type, all_);
    }

    const bool is_given = position.direction != Direction::Out;
    switch (type.kind) {
    case Kind::Integer:
        return {&type, is_given ? choose_number(type) : 0};
    case Kind::Use:
        return {.type = &type,
                .choice = is_given ? provide_(type, position.depth <= deepest_needed_use &&
                                                        !type.is_optional)
                                   : 0,
                .extent = type.values.empty() || dice_.one_in(2)
                              ? all_.resources[type.resource].fallback
                              : dice_.among(type.values)};
    case Kind::Data:
    case Kind::FileName:
        return {.type = &type, .data = choose_bytes(type, position.direction)};
    case Kind::Pointer:
        return make_pointer(type, position);
    case Kind::Array:
        return make_array(type, position);
    case Kind::Union:
        return make_union(type, position);
    case Kind::Structure:
        break;
    default:
        return {&type};
    }

    Argument structure = {&type};
    position = position.inside(type);
    for (const Type& field : type.aggregate->fields) {
        position.direction = field.field.starts_overlay ? Direction::Out : position.direction;
        structure.parts.push_back(make(field, position));
    }
    return structure;
}

/// Whatever resource the kernel may write becomes one of the call's results.
void ArgumentMaker::finish(Call& call) const {
    make_automatic(call, all_);
    call.results = call.type->results;

    for (Argument& argument : call.arguments) {
        walk(argument, {}, [&](Argument& part, Position position) {
            part.result.reset();
            if (part.type->kind == Kind::Use && position.direction != Direction::In &&
                call.results.size() < most_described_results) {
                part.result = call.results.size();
                call.results.push_back(part.type->resource);
            }
        });
    }
}

Call ArgumentMaker::make(const CallType& type) {
    Call call = {.type = &type};
    for (const Type& argument : type.arguments) {
        parts_ = 0;
        call.arguments.push_back(make(argument, {}));
    }
    finish(call);
    return call;
}

void ArgumentMaker::change(Argument& argument, Position position) {
    const Type& type = *argument.type;
    const bool is_slight = dice_.one_in(2);

    if (is_slight && type.kind == Kind::Integer && !type.values.empty()) {
        argument.choice ^= dice_.among(type.values);
    } else if (is_slight && type.kind == Kind::Data && type.words.empty() &&
               !argument.data.empty() && position.direction != Direction::Out) {
        argument.data[dice_.below(std::min(argument.data.size(), most_chosen_bytes))] =
            static_cast<char>(dice_.one_in(2) ? dice_.below(8) : dice_.any());
    } else if (is_slight && type.kind == Kind::Array && argument.parts.size() < type.range.high) {
        argument.parts.push_back(make(type.parts.front(), position.inside(type)));
    } else {
        argument = make(type, position);
    }
}

void ArgumentMaker::vary(Call& call) {
    std::vector<std::pair<Argument*, Position>> candidates;
    for (Argument& argument : call.arguments) {
        walk(argument, {}, [&](Argument& part, Position position) {
            if (can_change(part, position.direction)) {
                candidates.emplace_back(&part, position);
            }
        });
    }
    if (candidates.empty()) {
        return;
    }

    parts_ = 0;
    const auto [argument, position] = dice_.among(candidates);
    change(*argument, position);
    finish(call);
}

} // namespace baton::fuzz
