#pragma once

#include "fuzz/calls/description.h"
#include "guest/calls.h"

namespace baton::fuzz {

constexpr size_t most_results = 64;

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

/// What a call has chosen for a type.
struct Argument {
    const Type* type = nullptr;
    /// The number itself for an Integer, Length or Offset, the address for a Pointer, and the index
    /// of the option for a Union.
    uint64_t choice = 0;
    /// One for each of the type's parts, be it chosen or not. Otherwise what it points to, its
    /// elements, its fields or its one option.
    std::vector<Argument> parts;
    /// The bytes of Data, a FileName or an Image.
    std::string data;
    /// What a Use is if it uses nothing, or the bytes that a Pointer to pages covers.
    uint64_t extent = UINT64_MAX;
    /// A Use passes its variable divided by the first, plus the second.
    uint64_t divisor = 1;
    uint64_t addend = 0;
    /// Which of the call's results the kernel leaves in this Use.
    std::optional<size_t> result;
    /// Its choice follows from the rest of the call, or is any free address.
    bool is_automatic = false;

    bool operator==(const Argument&) const = default;
};

/// Any choices make a valid call, so a stored one outlasts a change to its description.
struct Call {
    const CallType* type = nullptr;
    std::vector<Argument> arguments;
    /// The resources that it makes: those of its type, and then those of its arguments.
    std::vector<size_t> results;
    baton_place place = BATON_IN_THREAD_1;
    /// Which of its allocations is to fail, from 1.
    unsigned failing_allocation = 0;
    /// It waits until the earlier calls of all other threads have returned, and then pauses.
    bool follows_all_threads = false;
    /// How the user has written it. May be empty.
    std::string text;
};

/// For a call of a `.calls` file. Choices that are missing are 0.
Call make_call(const CallType& type, std::span<const uint64_t> choices = {},
               baton_place place = BATON_IN_THREAD_1);

/// These end a .syz program as syzkaller does: its files are unmapped and closed, and then what it
/// has mounted is unmounted.
constexpr std::string_view exit_call_name = "close_range$exit";
constexpr std::string_view unmount_call_name = "syz_unmount_all";

/// A call uses only the results of earlier ones.
using Program = std::vector<Call>;

/// With the calls that release its resources, it stays within BATON_MAX_CALLS.
constexpr size_t most_calls = 24;

/// A line for each call: its place, its name and its choices.
std::string to_text(const Program& program);

/// Leaves out the calls that are not described.
Program parse_program(std::string_view text, const Descriptions& all);

/// How a campaign stores its programs.
struct Notation {
    std::function<std::string(const Program&)> write;
    std::function<Program(std::string_view)> read;
};

/// The two functions above. `all` must outlive it.
Notation notation_of_calls(const Descriptions& all);

/// The word for a call's place that starts its line, and the reverse.
std::string_view word_for(baton_place place);
std::optional<baton_place> place_named(std::string_view word);

/// Visits the parts of the arguments that the call's choices lead to, the outer ones first.
void visit_chosen(const Call& call, const std::function<void(const Argument&)>& visit);
void change_chosen(Call& call, const std::function<void(Argument&)>& change);

/// Adds `distance` to the index of each call from `first` on whose result this one uses.
void shift_uses(Call& call, size_t first, size_t distance);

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
bool has_third_thread(const Program& program);

} // namespace baton::fuzz
