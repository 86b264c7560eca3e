#include "fuzz/calls/call_index.h"

#include <algorithm>

namespace baton::fuzz {
namespace {

using Kind = Type::Kind;

/// Random arguments are often refused, so it takes a few failures to mean anything.
constexpr uint64_t forgiven_failures = 3;

bool can_start(const CallType* call) {
    return call->uses.empty() || (!call->results.empty() &&
                                  std::ranges::count(call->arguments, Kind::Use, &Type::kind) == 0);
}

/// Of a call that opens a device or a socket family, the first failure says nearly all.
bool only_opens(const CallType& call) {
    return call.returns_one && call.uses.empty();
}

} // namespace

CallIndex::CallIndex(const Descriptions& all)
    : all_(all), makers_(all.resources.size()), users_(all.resources.size()) {
    add_usable_calls();
    if (usable_.empty()) {
        throw bad_input("none of the described calls can be made, as nothing makes what they use",
                        "Add a subsystem to --only, or describe a call that ends with `-> NAME`.");
    }
}

bool CallIndex::can_give(const Type& type) const {
    const auto can_give_part = [&](const Type& part) {
        return can_give(part);
    };
    if (type.kind == Kind::Use) {
        return type.is_optional || !makers_[type.resource].empty();
    }
    if (type.kind == Kind::Pointer) {
        return true;
    }
    return type.kind == Kind::One ? std::ranges::any_of(type.parts, can_give_part)
                                  : std::ranges::all_of(type.parts, can_give_part);
}

bool CallIndex::add_maker(const CallType& call, std::span<const size_t> resources) {
    bool is_first = false;
    for (const size_t made : resources) {
        for (std::optional<size_t> sort = made; sort; sort = all_.resources[*sort].parent) {
            is_first |= makers_[*sort].empty();
            makers_[*sort].push_back(&call);
        }
    }
    return is_first;
}

void CallIndex::add_usable_calls() {
    for (size_t known = SIZE_MAX; known != usable_.size();) {
        known = usable_.size();
        for (const CallType& call : all_.calls) {
            Record& record = records_[&call];
            if (record.is_usable || !std::ranges::all_of(call.arguments, [&](const Type& one) {
                    return can_give(one);
                })) {
                continue;
            }

            record.is_usable = true;
            usable_.push_back(&call);
            if (!all_.has_own_layouts) {
                add_maker(call, call.results);
            }
            for (const size_t resource : call.uses) {
                if (users_[resource].empty() || users_[resource].back() != &call) {
                    users_[resource].push_back(&call);
                }
            }
        }
    }

    subsystems_.assign(all_.subsystems.size(), {});
    for (const CallType* call : usable_) {
        subsystems_[call->subsystem].push_back(call);
    }
    std::erase_if(subsystems_,
                  [](const auto& calls) { return std::ranges::none_of(calls, can_start); });
    if (subsystems_.empty()) {
        subsystems_.push_back(usable_);
    }
}

void CallIndex::note_results(const Program& program, std::string_view results) {
    bool has_new_resource = false;
    for (size_t index = 0; all_.has_own_layouts && index < program.size(); ++index) {
        const Call& call = program[index];
        Record& record = records_[call.type];

        if (results[index] == BATON_FAILED) {
            ++record.failures;
        } else if (!std::exchange(record.has_succeeded, true)) {
            has_new_resource |= add_maker(*call.type, call.results);
        }
    }
    if (has_new_resource) {
        add_usable_calls();
    }
}

CallIndex::Calls CallIndex::failed_openers() const {
    Calls failed;
    std::ranges::copy_if(usable_, std::back_inserter(failed), [&](const CallType* call) {
        const Record& record = records_.at(call);
        return only_opens(*call) && !record.has_succeeded && record.failures > 0;
    });
    return failed;
}

uint64_t CallIndex::rarity_of(const CallType& call) const {
    const Record& record = records_.at(&call);
    const uint64_t forgiven = only_opens(call) ? 0 : forgiven_failures;
    const uint64_t failures =
        record.has_succeeded ? 0 : record.failures - std::min(record.failures, forgiven);
    return 1 + failures * failures;
}

} // namespace baton::fuzz
