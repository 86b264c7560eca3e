#pragma once

#include "fuzz/syzkaller/scalars.h"

#include <map>

namespace baton::fuzz::syzlang {

/// Turns a checkout's declarations into Baton's types, as they are needed.
class Compiler {
public:
    /// Both must outlive it. What it makes belongs to `all`.
    Compiler(Checkout& checkout, Descriptions& all)
        : checkout_(checkout), scalars_(checkout), all_(all) {
        all.has_own_layouts = true;
    }

    const Checkout& checkout() const { return checkout_; }
    const Descriptions& descriptions() const { return all_; }

    /// Null if the checkout does not describe it. A mistake in what it needs is bad input, and
    /// leaves the descriptions as they were.
    const CallType* call(std::string_view name);

    /// The pointer through which a program gives any structure as bytes and variables.
    const Type& untyped_pointer();

private:
    /// An aggregate whose fields are yet to be compiled, with a template's arguments put in.
    struct Pending {
        Aggregate* aggregate = nullptr;
        Declaration declaration;
    };

    CallType compile_call(const Declaration& declaration);
    void forget_types_from(size_t first_resource, size_t first_aggregate);
    Type compile(Term term, const Origin& origin, unsigned depth = 0);
    Type compile_named(const Term& term, const Origin& origin, unsigned depth);
    Type compile_array(const Term& term, const Origin& origin, unsigned depth);
    Type compile_resource(const Declaration& declaration, unsigned depth);
    Type compile_field(const Member& member, const Declaration& declaration);
    Condition compile_condition(const Term& term, const Origin& origin);
    void finish_aggregates();
    size_t subsystem_of(const Origin& origin);

    Checkout& checkout_;
    Scalars scalars_;
    Descriptions& all_;
    std::map<std::string, const CallType*, std::less<>> calls_;
    /// Resources and aggregates, by their terms.
    std::map<std::string, Type> named_;
    std::vector<Pending> pending_;
};

} // namespace baton::fuzz::syzlang
