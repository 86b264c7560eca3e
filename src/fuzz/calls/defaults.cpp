#include "fuzz/calls/defaults.h"

#include "fuzz/calls/structure.h"

#include <algorithm>

namespace baton::fuzz {
namespace {

using Kind = Type::Kind;

/// Only a description that contains itself, with no way to end, goes this deep.
constexpr unsigned deepest_default = 32;

Argument default_at(const Type& type, const Descriptions& all, unsigned depth) {
    Argument argument = {&type};
    const auto add = [&](const Type& part) {
        argument.parts.push_back(default_at(part, all, depth + 1));
    };
    if (depth > deepest_default) {
        throw type.origin.error("this type contains itself", "Make a pointer on the way `opt`.");
    }

    if (type.kind == Kind::Integer) {
        argument.choice = type.is_constant ? type.values.front() : 0;
    } else if (type.kind == Kind::Use) {
        argument.extent = all.resources[type.resource].fallback;
    } else if (type.kind == Kind::Pointer && !type.parts.empty() && !type.is_optional) {
        argument.choice = given_memory_begin;
        add(type.parts.front());
    } else if (type.kind == Kind::Data || type.kind == Kind::FileName) {
        argument.data = type.words.size() == 1 ? type.words.front()
                                               : std::string(fixed_size_of(type).value_or(0), 0);
    } else if (type.kind == Kind::Array && type.range.low == type.range.high) {
        argument.parts.resize(type.range.low, default_at(type.parts.front(), all, depth + 1));
    } else if (type.kind == Kind::Structure) {
        std::ranges::for_each(type.aggregate->fields, add);
    } else if (type.kind == Kind::Union) {
        const std::vector<Type>& options = type.aggregate->fields;
        argument.is_automatic = type.is_conditional_union();
        argument.choice = argument.is_automatic ? options.size() - 1 : 0;
        add(options[argument.choice]);
    }
    return argument;
}

class Settler {
public:
    Settler(Call& call, const Descriptions& all) : call_(call), all_(all) {}

    void run() {
        for (const bool sets_lengths : {false, true}) {
            for (Argument& argument : call_.arguments) {
                visit(argument, sets_lengths);
            }
        }
    }

private:
    /// What a path leads to. `argument` is null for a pointer to nothing.
    struct Found {
        const Argument* argument = nullptr;
        uint64_t offset = 0;
    };

    /// `whole` is null for the call's own arguments.
    std::optional<Found> field_of(const Argument* whole, std::string_view name) const {
        const std::vector<Argument>& fields = whole == nullptr ? call_.arguments : whole->parts;
        const auto field = std::ranges::find(fields, name, [](const Argument& one) {
            return std::string_view(one.type->field.designator);
        });
        if (field == fields.end()) {
            return std::nullopt;
        }

        const bool has_offset = whole != nullptr && whole->type->kind == Kind::Structure;
        Found found = {&*field,
                       has_offset ? layout_of(*whole).places[field - fields.begin()].offset : 0};
        while (found.argument != nullptr && found.argument->type->kind == Kind::Pointer &&
               !found.argument->type->parts.empty()) {
            found.argument = found.argument->parts.empty() ? nullptr : found.argument->parts.data();
        }
        return found;
    }

    /// The first word is a sibling, `parent`, `syscall`, or the type of something further out.
    Found find(std::span<const std::string> path) const {
        size_t outer = parents_.size();
        const auto innermost = [&] {
            return outer == 0 ? nullptr : parents_[outer - 1];
        };

        std::optional<Found> found = path[0] == "syscall"
                                         ? field_of(nullptr, (path = path.subspan(1))[0])
                                         : field_of(innermost(), path[0]);
        while (!found && outer > 0) {
            if (path[0] == "parent" && path.size() > 1 && path[1] == "parent") {
                path = path.subspan(1);
            } else if (path[0] == "parent" || path[0] == innermost()->type->aggregate->name) {
                found = {innermost()};
            }
            --outer;
        }

        for (const std::string& name : path.subspan(1)) {
            found = found && found->argument != nullptr ? field_of(found->argument, name) : found;
        }
        return found.value_or(Found());
    }

    uint64_t evaluate(const Condition& condition) const {
        if (condition.kind == Condition::Kind::Number) {
            return condition.number;
        }
        if (condition.kind == Condition::Kind::Field) {
            const Argument* field = find(condition.path).argument;
            return field == nullptr ? 0 : field->choice;
        }

        const uint64_t left = evaluate(condition.operands[0]);
        const uint64_t right = evaluate(condition.operands[1]);
        switch (condition.kind) {
        case Condition::Kind::Equal:
            return left == right ? 1 : 0;
        case Condition::Kind::Unequal:
            return left != right ? 1 : 0;
        case Condition::Kind::BitwiseAnd:
            return left & right;
        default:
            return left | right;
        }
    }

    void choose_option(Argument& choice) const {
        const std::vector<Type>& options = choice.type->aggregate->fields;
        const auto fitting = std::ranges::find_if(options, [&](const Type& option) {
            return !option.field.condition || evaluate(*option.field.condition) != 0;
        });
        if (fitting != options.end() && &*fitting != choice.parts.front().type) {
            choice.choice = fitting - options.begin();
            choice.parts = {default_argument(*fitting, all_)};
        }
    }

    uint64_t length_for(const Type& type) const {
        const Found found = find(type.words);
        const Argument* measured = found.argument;
        if (type.kind == Kind::Offset || measured == nullptr) {
            return type.kind == Kind::Offset ? found.offset : 0;
        }
        if (type.number == 0 && measured->type->kind == Kind::Array) {
            return measured->parts.size();
        }

        const bool is_pages = measured->type->kind == Kind::Pointer;
        const uint64_t bytes = !is_pages               ? size_of(*measured)
                               : measured->choice == 0 ? 0
                                                       : measured->extent;
        return type.number == 0 ? bytes : bytes * 8 / type.number;
    }

    void visit(Argument& argument, bool sets_lengths) {
        const Type& type = *argument.type;
        const bool is_length = type.kind == Kind::Length || type.kind == Kind::Offset;
        const bool is_union = type.aggregate != nullptr && type.kind == Kind::Union;
        const bool is_parent = type.aggregate != nullptr && !type.aggregate->name.empty();
        if (is_parent) {
            parents_.push_back(&argument);
        }

        if (argument.is_automatic && sets_lengths && is_length) {
            argument.choice = length_for(type);
        } else if (argument.is_automatic && !sets_lengths && is_union) {
            choose_option(argument);
        }
        for (Argument& part : argument.parts) {
            visit(part, sets_lengths);
        }

        if (is_parent) {
            parents_.pop_back();
        }
    }

    Call& call_;
    const Descriptions& all_;
    /// The structures and unions that the visited argument lies in, the outermost first.
    std::vector<const Argument*> parents_;
};

} // namespace

Argument default_argument(const Type& type, const Descriptions& all) {
    return default_at(type, all, 0);
}

void settle(Call& call, const Descriptions& all) {
    Settler(call, all).run();
}

void make_automatic(Call& call, const Descriptions& all) {
    // An option that a condition chooses comes with pointers and lengths of its own.
    for (unsigned round = 0; round < 2; ++round) {
        change_chosen(call, [](Argument& part) {
            const Type& type = *part.type;
            part.is_automatic = type.kind == Kind::Length || type.kind == Kind::Offset ||
                                (type.kind == Kind::Pointer && !part.parts.empty()) ||
                                type.is_conditional_union();
        });
        settle(call, all);
    }
}

} // namespace baton::fuzz
