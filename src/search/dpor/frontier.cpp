#include "search/dpor/frontier.h"

#include "runtime/core/hash.h"
#include "search/strategy.h"

#include <utility>

namespace baton {
namespace {

/// Far more than any budget runs, and few enough to keep in memory.
constexpr size_t most_queued = 400000;

/// Of the branches that are dealt out, for each shard.
constexpr uint64_t least_share = 4;

} // namespace

Frontier::Frontier(Bounds bounds) : bounds_(bounds) {
    add(plain_branch());
}

bool Frontier::is_within_bounds(const Branch& branch) const {
    return (bounds_.deepens || branch.preemptions <= bounds_.required) &&
           branch.switches() <= BATON_MAX_ACTIONS;
}

void Frontier::enqueue(const Branch& branch) {
    const unsigned least = bounds_.by_switches ? bounds_.required : 0;
    const Tier tier = !branch.reorders              ? Tier::Sequential
                      : branch.is_first_of_its_kind ? Tier::NewReordering
                                                    : Tier::Reordering;
    queues_[{std::max<unsigned>(branch.preemptions, least), tier, branch.switches()}].push_back(
        branch);
    states_[branch.identity].is_queued = true;
    ++queued_;
    open(branch);
}

void Frontier::open(const Branch& branch) {
    states_[branch.identity].preemptions = branch.preemptions;
    ++open_[branch.preemptions];
}

void Frontier::add(const Branch& branch) {
    has_reorderings_ |= branch.reorders;
    if (const auto known = states_.find(branch.identity); known != states_.end()) {
        known->second.is_needed = true;
        return;
    }

    // What is required must not lose its room to what is not.
    const bool has_room =
        queued_ < (branch.preemptions <= bounds_.required ? most_queued : most_queued / 2);
    if (!is_within_bounds(branch) || !has_room) {
        has_overflowed_ |= is_within_bounds(branch);
        note_gap(branch.preemptions);
        return;
    }

    enqueue(branch);
    states_[branch.identity].is_needed = true;
}

void Frontier::rule_out(uint64_t identity) {
    // One that is forgotten costs only a run.
    if (states_.size() < 10 * most_queued) {
        states_.try_emplace(identity);
    }
}

bool Frontier::is_time_to_deal() const {
    if (bounds_.shard.count == 1 || deal_) {
        return false;
    }

    const Coverage left = coverage();
    return (left.remaining > 0 ? left.remaining : left.beyond) >= least_share * bounds_.shard.count;
}

void Frontier::deal() {
    uint64_t sum = 0;
    unsigned turn = 0;

    for (const auto& [rank, queue] : queues_) {
        for (const Branch& branch : queue) {
            bool& is_queued = states_[branch.identity].is_queued;
            if (!is_queued) {
                continue;
            }

            sum = baton_mix(sum, branch.identity);
            if (turn++ % bounds_.shard.count + 1 != bounds_.shard.number) {
                is_queued = false;
                close(branch);
            }
        }
    }
    deal_ = sum;
}

std::optional<Branch> Frontier::take() {
    return take_from(std::nullopt);
}

std::optional<Branch> Frontier::take_reordering(bool only_first_of_its_kind) {
    std::optional<Branch> branch = take_from(Tier::NewReordering);
    return branch || only_first_of_its_kind ? branch : take_from(Tier::Reordering);
}

std::optional<Branch> Frontier::take_from(std::optional<Tier> tier) {
    if (is_time_to_deal()) {
        deal();
    }

    for (auto queue = queues_.begin(); queue != queues_.end();) {
        if (tier && queue->first.tier != tier) {
            ++queue;
            continue;
        }

        Branch branch = std::move(queue->second.front());
        queue->second.pop_front();
        --queued_;
        if (queue->second.empty()) {
            queue = queues_.erase(queue);
        }

        if (std::exchange(states_[branch.identity].is_queued, false)) {
            return branch;
        }
    }
    return std::nullopt;
}

bool Frontier::claim(const Branch& branch) {
    if (is_time_to_deal()) {
        deal();
    }

    const auto [state, is_new] = states_.try_emplace(branch.identity);
    if (is_new) {
        open(branch);
    }
    return is_new || std::exchange(state->second.is_queued, false);
}

void Frontier::close(const Branch& branch) {
    const auto level = open_.find(states_.at(branch.identity).preemptions);
    if (--level->second == 0) {
        open_.erase(level);
    }
}

void Frontier::finish(const Branch& branch) {
    close(branch);
}

void Frontier::miss(const Branch& branch) {
    close(branch);

    State& state = states_[branch.identity];
    if (!state.is_needed) {
        states_.erase(branch.identity);
    } else if (++state.tries < most_tries) {
        enqueue(branch);
    } else {
        unreached_pc_ = unreached_ == 0 ? branch.pc : unreached_pc_;
        unreached_ += branch.preemptions <= bounds_.required ? 1 : 0;
        note_gap(branch.preemptions);
    }
}

Coverage Frontier::coverage() const {
    const unsigned first_open =
        std::min(first_gap_, open_.empty() ? UINT32_MAX : open_.begin()->first);
    Coverage coverage = {
        .bound = {.preemptions = bounds_.required, .has_reorderings = has_reorderings_},
        .complete = first_open > bounds_.required,
        .unreached = unreached_,
        .unreached_pc = unreached_pc_,
        .deal = deal_.value_or(0)};

    for (const auto& [preemptions, count] : open_) {
        (preemptions <= bounds_.required ? coverage.remaining : coverage.beyond) += count;
    }
    if (coverage.complete && bounds_.deepens && bounds_.shard.count == 1) {
        coverage.bound.preemptions =
            first_open == UINT32_MAX ? std::nullopt : std::optional(first_open - 1);
    } else if (!coverage.complete && first_open > 0) {
        coverage.covered_preemptions = first_open - 1;
    }
    return coverage;
}

} // namespace baton
