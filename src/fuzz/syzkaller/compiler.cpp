#include "fuzz/syzkaller/compiler.h"

#include "fuzz/calls/defaults.h"
#include "fuzz/calls/structure.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>

namespace baton::fuzz::syzlang {
namespace {

using Kind = Type::Kind;

/// Only an alias or a template that contains itself goes beyond these.
constexpr unsigned deepest_nesting = 64;
constexpr size_t longest_term = 1 << 14;

std::optional<Direction> direction_named(const Term& term) {
    if (term.is("in") || term.is("out")) {
        return term.is("in") ? Direction::In : Direction::Out;
    }
    return term.is("inout") ? std::optional(Direction::InOut) : std::nullopt;
}

void substitute(Term& term, const Declaration& generic, std::span<const Term> arguments) {
    for (std::vector<Term>* parts : {&term.suffixes, &term.arguments}) {
        for (Term& part : *parts) {
            substitute(part, generic, arguments);
        }
    }

    const auto parameter = std::ranges::find(generic.parameters, term.text);
    if (term.kind != Term::Kind::Name || parameter == generic.parameters.end()) {
        return;
    }

    Term given = arguments[parameter - generic.parameters.begin()];
    given.suffixes.insert(given.suffixes.end(), term.suffixes.begin(), term.suffixes.end());
    given.arguments.insert(given.arguments.end(), term.arguments.begin(), term.arguments.end());
    term = std::move(given);
}

Declaration instantiate(const Declaration& generic, Term use, const Origin& origin) {
    // A call's argument may leave out the integer type, which comes last.
    if (generic.type && use.arguments.size() + 1 == generic.parameters.size()) {
        use.arguments.push_back({Term::Kind::Name, "intptr"});
    }
    if (use.arguments.size() != generic.parameters.size()) {
        throw mistake(origin, fmt::format("{} takes {} arguments, and has {}", generic.name,
                                          generic.parameters.size(), use.arguments.size()));
    }

    Declaration made = generic;
    const auto put_in = [&](Term& term) {
        substitute(term, generic, use.arguments);
    };
    for (Member& member : made.members) {
        put_in(member.type);
        std::ranges::for_each(member.attributes, put_in);
    }
    std::ranges::for_each(made.attributes, put_in);
    if (made.type) {
        put_in(*made.type);
    }
    return made;
}

Type named(Type type, std::string name) {
    type.field.designator = std::move(name);
    return type;
}

/// What a call works on is an argument, or a field of a structure that one points to.
void add_uses(const Type& type, unsigned depth, std::vector<size_t>& uses) {
    if (type.kind == Kind::Use && type.field.direction != Direction::Out) {
        uses.push_back(type.resource);
    } else if (type.kind == Kind::Pointer && depth == 0 && type.direction != Direction::Out) {
        for (const Type& target : type.parts) {
            add_uses(target, 1, uses);
        }
    } else if (type.kind == Kind::Structure && depth == 1) {
        for (const Type& field : type.aggregate->fields) {
            add_uses(field, 2, uses);
        }
    }
}

} // namespace

const CallType* Compiler::call(std::string_view name) {
    const auto known = calls_.find(name);
    const Declaration* declaration = known == calls_.end() ? checkout_.call(name) : nullptr;
    if (declaration == nullptr) {
        return known == calls_.end() ? nullptr : known->second;
    }

    const size_t resources = all_.resources.size();
    const size_t aggregates = all_.aggregates.size();
    try {
        return calls_[declaration->name] = &all_.calls.emplace_back(compile_call(*declaration));
    } catch (const Error&) {
        forget_types_from(resources, aggregates);
        throw;
    }
}

void Compiler::forget_types_from(size_t first_resource, size_t first_aggregate) {
    std::set<const Aggregate*> unfinished;
    for (size_t index = first_aggregate; index < all_.aggregates.size(); ++index) {
        unfinished.insert(&all_.aggregates[index]);
    }

    std::erase_if(named_, [&](const auto& entry) {
        const Type& type = entry.second;
        return type.kind == Kind::Use ? type.resource >= first_resource
                                      : unfinished.contains(type.aggregate);
    });
    pending_.clear();
    all_.resources.resize(first_resource);
    all_.aggregates.resize(first_aggregate);
}

CallType Compiler::compile_call(const Declaration& declaration) {
    CallType made = {.name = declaration.name,
                     .subsystem = subsystem_of(declaration.origin),
                     .origin = declaration.origin};
    if (!made.name.starts_with("syz_")) {
        const std::optional<uint64_t> number = checkout_.constant("__NR_" + made.syscall());
        if (!number) {
            throw mistake(made.origin, "x86-64 has no system call " + made.syscall());
        }
        made.number = *number;
    }

    for (const Member& member : declaration.members) {
        made.arguments.push_back(named(compile(member.type, made.origin), member.name));
    }
    if (declaration.type) {
        const Type result = compile(*declaration.type, made.origin);
        made.returns_one = result.kind == Kind::Use;
        made.results.resize(made.returns_one ? 1 : 0, result.resource);
    }

    finish_aggregates();
    for (const Type& argument : made.arguments) {
        // This finds a type that contains itself.
        default_argument(argument, all_);
        add_uses(argument, 0, made.uses);
    }
    return made;
}

size_t Compiler::subsystem_of(const Origin& origin) {
    const std::string name = fs::path(origin.file).stem();
    const auto known = std::ranges::find(all_.subsystems, name, &Subsystem::name);
    const auto index = static_cast<size_t>(known - all_.subsystems.begin());
    if (known == all_.subsystems.end()) {
        all_.subsystems.push_back({name});
    }
    return index;
}

const Type& Compiler::untyped_pointer() {
    if (!all_.untyped_pointer) {
        all_.untyped_pointer = std::make_unique<Type>(compile({Term::Kind::Name, "ANY"}, {}));
        finish_aggregates();
    }
    return *all_.untyped_pointer;
}

Type Compiler::compile(Term term, const Origin& origin, unsigned depth) {
    if (term.kind != Term::Kind::Name || depth > deepest_nesting) {
        throw mistake(origin, depth > deepest_nesting ? "this type contains itself"
                                                      : to_string(term) + " is no type");
    }

    const bool is_optional = !term.arguments.empty() && term.arguments.back().is("opt");
    term.arguments.resize(term.arguments.size() - (is_optional ? 1 : 0));
    const std::vector<Term>& arguments = term.arguments;

    Type type;
    if (term.is("ptr") || term.is("ptr64")) {
        const auto direction = arguments.size() == 2 ? direction_named(arguments[0]) : std::nullopt;
        if (!direction) {
            throw mistake(origin, "a pointer takes in, out or inout, and a type");
        }
        type = {.kind = Kind::Pointer,
                .parts = {compile(arguments[1], origin, depth + 1)},
                .direction = *direction};
    } else if (term.is("fmt") && arguments.size() == 2) {
        type = compile(arguments[1], origin, depth + 1);
        type.encoding = Scalars::format_named(arguments[0], origin);
    } else if (term.is("array")) {
        type = compile_array(term, origin, depth);
    } else if (std::optional<Type> scalar = scalars_.compile(term, origin)) {
        type = std::move(*scalar);
    } else {
        type = compile_named(term, origin, depth);
    }

    type.origin = origin;
    type.is_optional |= is_optional;
    return type;
}

Type Compiler::compile_array(const Term& term, const Origin& origin, unsigned depth) {
    if (term.arguments.empty() || term.arguments.size() > 2) {
        throw mistake(origin, "an array takes a type, and perhaps a length");
    }

    Type element = compile(term.arguments[0], origin, depth + 1);
    const Type::Range count =
        term.arguments.size() == 2 ? scalars_.size_range(term.arguments[1], origin) : Type::Range();
    const bool is_byte = element.kind == Kind::Integer && element.encoding.size == 1 &&
                         element.values.empty() && element.range.high == UINT64_MAX;
    return is_byte ? Type{.kind = Kind::Data, .range = count}
                   : Type{.kind = Kind::Array, .parts = {std::move(element)}, .range = count};
}

Type Compiler::compile_named(const Term& term, const Origin& origin, unsigned depth) {
    const Declaration* declaration = checkout_.type(term.text);
    const std::string key = to_string(term);
    if (declaration == nullptr || key.size() > longest_term) {
        throw mistake(origin, declaration == nullptr ? "no type is named " + term.text
                                                     : "this type contains itself");
    }
    if (const auto known = named_.find(key); known != named_.end()) {
        return known->second;
    }
    if (declaration->kind == Declaration::Kind::Resource) {
        return named_[key] = compile_resource(*declaration, depth);
    }

    Declaration instance = instantiate(*declaration, term, origin);
    if (instance.type) {
        std::ranges::copy(term.suffixes, std::back_inserter(instance.type->suffixes));
        return compile(*instance.type, instance.origin, depth + 1);
    }

    Aggregate& aggregate = all_.aggregates.emplace_back(
        Aggregate{.name = instance.name,
                  .is_union = instance.kind == Declaration::Kind::Union,
                  .origin = instance.origin});
    pending_.push_back({&aggregate, std::move(instance)});
    return named_[key] = {.kind = aggregate.is_union ? Kind::Union : Kind::Structure,
                          .aggregate = &aggregate};
}

/// Its fallback is the first special value of its furthest ancestor that has any.
Type Compiler::compile_resource(const Declaration& declaration, unsigned depth) {
    const Type base = compile(declaration.type.value_or(Term()), declaration.origin, depth + 1);
    const std::vector<uint64_t> own = scalars_.values_of(declaration.values, declaration.origin);

    Type type = {.kind = Kind::Use, .resource = all_.resources.size(), .encoding = base.encoding};
    type.values = base.kind == Kind::Use ? base.values : std::vector<uint64_t>();
    type.values.insert(type.values.end(), own.begin(), own.end());

    all_.resources.push_back(
        {.name = declaration.name,
         .parent = base.kind == Kind::Use ? std::optional(base.resource) : std::nullopt,
         .origin = declaration.origin,
         .fallback = type.values.empty() ? 0 : type.values.front()});
    return type;
}

Condition Compiler::compile_condition(const Term& term, const Origin& origin) {
    if (term.kind == Term::Kind::Operation) {
        const Condition::Kind kind = term.text == "=="   ? Condition::Kind::Equal
                                     : term.text == "!=" ? Condition::Kind::Unequal
                                     : term.text == "&"  ? Condition::Kind::BitwiseAnd
                                                         : Condition::Kind::Or;
        return {.kind = kind,
                .operands = {compile_condition(term.arguments[0], origin),
                             compile_condition(term.arguments[1], origin)}};
    }
    if (term.is("value") && term.arguments.size() == 1) {
        return {.kind = Condition::Kind::Field, .path = path_of(term.arguments[0], origin)};
    }
    return {.number = scalars_.value_of(term, origin).value_or(0)};
}

/// A conditional field of a structure is a union of its value and of nothing, as programs write it.
Type Compiler::compile_field(const Member& member, const Declaration& declaration) {
    const Origin origin = {declaration.origin.file, member.line};
    Type type = compile(member.type, origin);
    Field field = {.designator = member.name};

    for (const Term& attribute : member.attributes) {
        if (attribute.is("if") && attribute.arguments.size() == 1) {
            field.condition =
                std::make_shared<Condition>(compile_condition(attribute.arguments[0], origin));
        } else if (attribute.is("out_overlay")) {
            field.starts_overlay = true;
        } else if (direction_named(attribute)) {
            field.direction = direction_named(attribute);
        }
    }

    if (field.condition && declaration.kind == Declaration::Kind::Structure) {
        type.field = {.designator = "value", .condition = std::exchange(field.condition, nullptr)};
        const Type nothing = named(compile({Term::Kind::Name, "void"}, origin), "void");
        const Aggregate& either = all_.aggregates.emplace_back(Aggregate{
            .fields = {type, nothing}, .is_union = true, .is_variable = true, .origin = origin});
        type = {.kind = Kind::Union, .origin = origin, .aggregate = &either};
    }
    type.field = std::move(field);
    return type;
}

void Compiler::finish_aggregates() {
    while (!pending_.empty()) {
        const Pending next = std::move(pending_.back());
        pending_.pop_back();
        Aggregate& aggregate = *next.aggregate;

        for (const Member& member : next.declaration.members) {
            aggregate.fields.push_back(compile_field(member, next.declaration));
        }
        for (const Term& attribute : next.declaration.attributes) {
            aggregate.is_packed |= attribute.is("packed");
            aggregate.is_variable |= attribute.is("varlen");
            if ((attribute.is("size") || attribute.is("align")) && !attribute.arguments.empty()) {
                (attribute.is("size") ? aggregate.given_size : aggregate.given_alignment) =
                    scalars_.size_range(attribute.arguments[0], aggregate.origin).low;
            }
        }
    }
    measure_aggregates(all_);
}

} // namespace baton::fuzz::syzlang
