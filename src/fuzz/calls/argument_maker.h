#pragma once

#include "fuzz/calls/program.h"
#include "fuzz/dice.h"

namespace baton::fuzz {

/// Makes up and changes the arguments of calls whose types have their own layouts.
class ArgumentMaker {
public:
    /// Returns the choice for a Use of this resource. It may add calls to the program for that.
    using Provider = std::function<uint64_t(const Type& use, bool is_needed)>;

    /// All three must outlive it.
    ArgumentMaker(const Descriptions& all, Dice& dice, const Provider& provide)
        : all_(all), dice_(dice), provide_(provide) {}

    Call make(const CallType& type);

    /// Changes one part of an argument. The call may have fewer results afterwards.
    void vary(Call& call);

private:
    struct Position {
        Direction direction = Direction::In;
        unsigned depth = 0;

        Position inside(const Type& type) const;
    };

    using Visit = std::function<void(Argument&, Position)>;

    static void walk(Argument& argument, Position position, const Visit& visit);
    Argument make(const Type& type, Position position);
    Argument make_pointer(const Type& type, Position position);
    Argument make_array(const Type& type, Position position);
    Argument make_union(const Type& type, Position position);
    uint64_t choose_number(const Type& type);
    uint64_t choose_flags(const std::vector<uint64_t>& values);
    uint64_t choose_count(Type::Range range, uint64_t usual_most);
    std::string choose_bytes(const Type& type, Direction direction);
    void change(Argument& argument, Position position);
    void finish(Call& call) const;

    const Descriptions& all_;
    Dice& dice_;
    const Provider& provide_;
    /// How many parts the current call has got.
    unsigned parts_ = 0;
};

} // namespace baton::fuzz
