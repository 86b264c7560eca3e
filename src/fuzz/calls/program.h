#pragma once

#include "fuzz/calls/description.h"
#include "guest/calls.h"

namespace baton::fuzz {

/// A result of one of a program's calls.
struct Variable {
    size_t call = 0;
    size_t result = 0;

    size_t number() const { return call * most_results + result; }

    /// As the choice of a Use, in which 0 is none.
    uint64_t choice() const { return number() + 1; }
    static std::optional<Variable> of(uint64_t choice);

    bool operator==(const Variable&) const = default;
};

/// Any choices make a valid call, so a stored one outlasts a change to its description.
struct Call {
    const CallType* type = nullptr;
    std::vector<uint64_t> choices;
    baton_place place = BATON_IN_THREAD_1;
};

/// A call uses only the results of earlier ones.
using Program = std::vector<Call>;

/// With the calls that release its resources, it stays within BATON_MAX_CALLS.
constexpr size_t most_calls = 24;

/// A line for each call: its place, its name and its choices.
std::string to_text(const Program& program);

/// Leaves out the calls that are not described.
Program parse_program(std::string_view text, const Descriptions& all);

/// Visits the parts of the arguments that the call's choices lead to, the outer ones first.
void visit_chosen(const Call& call, const std::function<void(const Type&)>& visit);

/// The variables that a call uses.
std::vector<Variable> uses_of(const Call& call);

/// The calls with these indices, in this order. A use of any other becomes none.
Program select(const Program& program, std::span<const size_t> indices);

/// For each call, whether it needs the result of this one, directly or not. That holds for itself.
std::vector<bool> dependants_of(const Program& program, size_t call);

/// The reverse.
std::vector<bool> needs_of(const Program& program, size_t call);

/// Without the call and its dependants.
Program without(const Program& program, size_t call);

/// Adds the calls that release its resources, the youngest first.
Program with_releases(Program program, const Descriptions& all, baton_place place);

bool is_race(const Program& program);

} // namespace baton::fuzz
