#include "fuzz/calls/program.h"

#include "support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <fmt/format.h>

namespace baton::fuzz {
namespace {

/// By baton_place.
constexpr std::array<std::string_view, 4> place_words = {"setup", "1", "2", "end"};

void visit_type(const Type& type, const Call& call, const std::function<void(const Type&)>& visit) {
    visit(type);

    // The visitor may have changed the choice.
    for (size_t index = 0; index < type.parts.size(); ++index) {
        const bool is_chosen =
            type.kind == Type::Kind::One   ? call.choices[type.slot] % type.parts.size() == index
            : type.kind == Type::Kind::Any ? (call.choices[type.slot] >> index & 1) != 0
                                           : true;
        if (is_chosen) {
            visit_type(type.parts[index], call, visit);
        }
    }
}

void change_uses(const Type& type, Call& call,
                 const std::function<uint64_t(const Type&, uint64_t)>& change) {
    if (type.kind == Type::Kind::Use) {
        call.choices[type.slot] = change(type, call.choices[type.slot]);
    }
    for (const Type& part : type.parts) {
        change_uses(part, call, change);
    }
}

/// Those that are not chosen too, as they may be later.
void change_uses(Call& call, const std::function<uint64_t(const Type&, uint64_t)>& change) {
    for (const Type& argument : call.type->arguments) {
        change_uses(argument, call, change);
    }
}

/// `places` has the new index of each earlier call that is kept.
void append_moved(Program& program, Call call, std::span<const std::optional<size_t>> places) {
    change_uses(call, [&](const Type&, uint64_t choice) -> uint64_t {
        const std::optional<Variable> used = Variable::of(choice);
        const std::optional<size_t> place =
            used && used->call < places.size() ? places[used->call] : std::nullopt;
        return used && place && used->result < program[*place].type->results.size()
                   ? Variable{*place, used->result}.choice()
                   : 0;
    });
    program.push_back(std::move(call));
}

} // namespace

std::optional<Variable> Variable::of(uint64_t choice) {
    return choice == 0
               ? std::nullopt
               : std::optional(Variable{(choice - 1) / most_results, (choice - 1) % most_results});
}

std::string to_text(const Program& program) {
    std::string text;
    for (const Call& call : program) {
        text += fmt::format("{} {}{}{}\n", place_words.at(call.place), call.type->name,
                            call.choices.empty() ? "" : " ", fmt::join(call.choices, " "));
    }
    return text;
}

Program parse_program(std::string_view text, const Descriptions& all) {
    Program program;
    std::vector<std::optional<size_t>> places;

    for (const std::string_view line : lines_of(text)) {
        const std::vector<std::string_view> words = split(line, ' ');
        const auto place = std::ranges::find(place_words, words.front()) - place_words.begin();
        Call call = {.type = words.size() > 1 ? all.find(words[1]) : nullptr};
        if (call.type == nullptr || place == std::ssize(place_words) ||
            program.size() == most_calls) {
            places.emplace_back();
            continue;
        }

        call.place = static_cast<baton_place>(place);
        call.choices.resize(call.type->choice_count);
        for (size_t slot = 0; slot < call.choices.size() && slot + 2 < words.size(); ++slot) {
            const std::string_view word = words[slot + 2];
            std::from_chars(word.data(), word.data() + word.size(), call.choices[slot]);
        }
        append_moved(program, std::move(call), places);
        places.emplace_back(program.size() - 1);
    }
    return program;
}

void visit_chosen(const Call& call, const std::function<void(const Type&)>& visit) {
    for (const Type& argument : call.type->arguments) {
        visit_type(argument, call, visit);
    }
}

std::vector<Variable> uses_of(const Call& call) {
    std::vector<Variable> uses;
    visit_chosen(call, [&](const Type& type) {
        if (type.kind != Type::Kind::Use) {
            return;
        }
        if (const std::optional<Variable> used = Variable::of(call.choices[type.slot])) {
            uses.push_back(*used);
        }
    });
    return uses;
}

Program select(const Program& program, std::span<const size_t> indices) {
    Program chosen;
    std::vector<std::optional<size_t>> places(program.size());
    for (const size_t index : indices) {
        append_moved(chosen, program[index], places);
        places[index] = chosen.size() - 1;
    }
    return chosen;
}

std::vector<bool> dependants_of(const Program& program, size_t call) {
    std::vector<bool> depends(program.size());
    depends[call] = true;
    for (size_t index = call + 1; index < program.size(); ++index) {
        depends[index] = std::ranges::any_of(
            uses_of(program[index]), [&](Variable used) { return bool(depends[used.call]); });
    }
    return depends;
}

std::vector<bool> needs_of(const Program& program, size_t call) {
    std::vector<bool> needed(program.size());
    needed[call] = true;
    for (size_t index = call + 1; index-- > 0;) {
        for (const Variable used :
             needed[index] ? uses_of(program[index]) : std::vector<Variable>()) {
            needed[used.call] = true;
        }
    }
    return needed;
}

Program without(const Program& program, size_t call) {
    const std::vector<bool> goes = dependants_of(program, call);
    std::vector<size_t> kept;
    for (size_t index = 0; index < program.size(); ++index) {
        if (!goes[index]) {
            kept.push_back(index);
        }
    }
    return select(program, kept);
}

Program with_releases(Program program, const Descriptions& all, baton_place place) {
    const size_t count = program.size();
    const auto add = [&](const CallType& type, Variable variable, size_t resource) {
        Call call = {&type, std::vector<uint64_t>(type.choice_count), place};
        change_uses(call, [&](const Type& use, uint64_t) {
            return all.is_a(resource, use.resource) ? variable.choice() : 0;
        });

        const auto is_same = [&](const Call& other) {
            return other.type == call.type && other.choices == call.choices;
        };
        if (program.size() < BATON_MAX_CALLS &&
            std::ranges::none_of(std::span(program).subspan(count), is_same)) {
            program.push_back(std::move(call));
        }
    };

    for (size_t index = count; index-- > 0;) {
        const CallType& type = *program[index].type;
        for (size_t result = 0; result < type.results.size(); ++result) {
            for (std::optional<size_t> sort = type.results[result]; sort;
                 sort = all.resources[*sort].parent) {
                if (const CallType* release = all.find(all.resources[*sort].release)) {
                    add(*release, {index, result}, type.results[result]);
                }
            }
        }
    }
    return program;
}

bool is_race(const Program& program) {
    return std::ranges::count(program, BATON_IN_THREAD_2, &Call::place) > 0;
}

} // namespace baton::fuzz
