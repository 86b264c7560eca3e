#pragma once

#include "fuzz/calls/program.h"

#include <unordered_map>

namespace baton::fuzz {

/// Which calls can be made, and what they make and use.
///
/// Baton's own descriptions fit its kernel. syzkaller's are for every driver, and a kernel has few
/// of those. So there a call counts as a maker of a resource only once it has made one, and one
/// that has never succeeded is made less and less often.
class CallIndex {
public:
    using Calls = std::vector<const CallType*>;

    /// `all` must outlive it. Descriptions of which no call can be made are bad input.
    explicit CallIndex(const Descriptions& all);

    /// `results` has a baton_call_result for each call.
    void note_results(const Program& program, std::string_view results);

    /// The calls that would open something, and have only ever failed.
    Calls failed_openers() const;

    /// One in so many draws of it should lead to a call.
    uint64_t rarity_of(const CallType& call) const;

    const Calls& usable() const { return usable_; }
    /// The calls that make this resource or a sort of it, and those that name just this one.
    const Calls& makers(size_t resource) const { return makers_[resource]; }
    const Calls& users(size_t resource) const { return users_[resource]; }
    /// The calls of each subsystem that does not only work on the resources of others.
    const std::vector<Calls>& subsystems() const { return subsystems_; }

private:
    struct Record {
        bool is_usable = false;
        bool has_succeeded = false;
        uint64_t failures = 0;
    };

    bool can_give(const Type& type) const;
    /// Returns whether any of them had no maker before.
    bool add_maker(const CallType& call, std::span<const size_t> resources);
    void add_usable_calls();

    const Descriptions& all_;
    std::unordered_map<const CallType*, Record> records_;
    Calls usable_;
    std::vector<Calls> makers_;
    std::vector<Calls> users_;
    std::vector<Calls> subsystems_;
};

} // namespace baton::fuzz
