#pragma once

#include "search/dpor/backtrack_points.h"
#include "search/strategy.h"

#include <deque>
#include <map>

namespace baton {

/// The branches that a systematic search has yet to run, and from that what it has covered.
class Frontier {
public:
    struct Bounds {
        /// The preemptions that have to be covered for the search to be complete.
        unsigned required = 0;
        /// Whether it goes on beyond them.
        bool deepens = false;
        /// Up to `required`, take the fewest switches first and not the fewest preemptions.
        bool by_switches = false;
        Shard shard;
    };

    explicit Frontier(Bounds bounds);

    const Bounds& bounds() const { return bounds_; }
    bool is_within_bounds(const Branch& branch) const;

    /// Each plan is taken only once, however often it is added.
    void add(const Branch& branch);

    /// A plan that would only repeat a run.
    void rule_out(uint64_t identity);

    /// Of those that cost the same, the ones with a reordering come last.
    std::optional<Branch> take();

    /// Takes one with a reordering out of turn, one that is the first of its kind if there is any.
    std::optional<Branch> take_reordering(bool only_first_of_its_kind);

    /// Takes a branch out of turn, added or not. Returns false if it has been taken before.
    bool claim(const Branch& branch);

    /// Each branch that was taken ends in one of these.
    void finish(const Branch& branch);
    void miss(const Branch& branch);

    /// Schedules with this many preemptions or more cannot all be reached.
    void note_gap(unsigned preemptions) { first_gap_ = std::min(first_gap_, preemptions); }

    /// Whether no branch waits or runs, and none had to be dropped for lack of room.
    bool is_exhausted() const { return open_.empty() && !has_overflowed_; }

    Coverage coverage() const;

private:
    struct State {
        bool is_queued = false;
        /// Whether it was added, and not only claimed.
        bool is_needed = false;
        uint8_t tries = 0;
        /// Where it counts as open. The same plan can count differently in runs that differ by
        /// chance.
        uint16_t preemptions = 0;
    };

    enum class Tier : uint8_t {
        Sequential,
        NewReordering,
        Reordering,
    };

    struct Rank {
        unsigned preemptions;
        Tier tier;
        size_t switches;

        auto operator<=>(const Rank&) const = default;
    };

    /// The first in the tier, or in any.
    std::optional<Branch> take_from(std::optional<Tier> tier);

    /// All shards search alike until enough branches wait. Then each keeps its share of those, and
    /// whatever it finds later, which may be known to no other.
    bool is_time_to_deal() const;
    void deal();

    void enqueue(const Branch& branch);
    void open(const Branch& branch);
    void close(const Branch& branch);

    Bounds bounds_;
    std::unordered_map<uint64_t, State> states_;
    /// A branch that was claimed stays in its queue, and is skipped.
    std::map<Rank, std::deque<Branch>> queues_;
    size_t queued_ = 0;
    /// How many wait or run, by their preemptions.
    std::map<unsigned, uint64_t> open_;

    unsigned first_gap_ = UINT32_MAX;
    uint64_t unreached_ = 0;
    uint64_t unreached_pc_ = 0;
    bool has_overflowed_ = false;
    bool has_reorderings_ = false;
    /// A hash of the identities that were dealt out.
    std::optional<uint64_t> deal_;
};

} // namespace baton
