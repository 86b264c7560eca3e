// The rules are those of [atomics.order] in C++20. For seq_cst operations X and Y, X has to precede
// Y if it strongly happens before Y, or if there are accesses A and B, A coherence-ordered before
// B, where X is A or a fence that happens before A, and Y is B or a fence that B happens before.
//
// An access that misses a store is coherence-ordered before it. That closes a cycle if the store,
// or a later one, already has to precede the access. So this gathers all that has to, going back
// through the history. Lahav et al. (PLDI 2017) have the same condition as `psc`.

#include "model/weak_memory/seq_cst_order.h"

#include <algorithm>

namespace baton {
namespace {

/// The seq_cst operations that have to precede an access, or a fence that happens before it.
class Predecessors {
public:
    Predecessors(const AtomicHistory& history, const Clock& clock, bool is_seq_cst)
        : history_(history), before_fences_(clock) {
        if (is_seq_cst) {
            before_members_ = clock;
            last_members_[clock.owner()] = no_record;
        }
    }

    /// Returns whether that has shown anything new.
    bool visit(const AtomicOperation& operation) {
        const bool is_access = operation.location != no_location;
        const uint32_t rank = is_access ? history_.rank_of(operation) : 0;
        const bool precedes_by_coherence = is_access && rank < rank_at(operation.location);
        const bool is_member =
            operation.is_seq_cst && (precedes_by_coherence || happens_before_member(operation));
        bool is_news = false;

        // The fences that this brings in lie further back, so they are still to be visited.
        if (precedes_by_coherence) {
            before_fences_.merge(operation.clock);
        }
        if (is_member) {
            RecordIndex& last = last_members_[operation.strand];
            is_news |= last <= operation.record;
            last = std::max(last, operation.record + 1);
            before_members_.merge(operation.clock);
            before_fences_.merge(operation.clock);
        }
        if (is_member && operation.is_fence) {
            seen_by_fences_.merge(operation.clock);
        }
        if (is_access && rank > rank_at(operation.location) &&
            (is_member || seen_by_fences_.includes(operation.strand, operation.record))) {
            ranks_[operation.location] = rank;
            is_news = true;
        }
        return is_news;
    }

    /// The highest of an access that is a member, or that happens before a fence that is one.
    uint32_t rank_at(LocationIndex location) const {
        const auto found = ranks_.find(location);
        return found == ranks_.end() ? 0 : found->second;
    }

private:
    /// An access strongly happens before another thread's operation only through a later one of its
    /// own thread.
    bool happens_before_member(const AtomicOperation& operation) const {
        const auto last = last_members_.find(operation.strand);
        if (last != last_members_.end() && operation.record < last->second) {
            return true;
        }
        return operation.is_fence
                   ? before_fences_.includes(operation.strand, operation.record)
                   : before_members_.includes(operation.strand, operation.record + 1);
    }

    const AtomicHistory& history_;
    /// For each strand, the record after its last member.
    std::map<Strand, RecordIndex> last_members_;
    Clock before_members_;
    /// A fence that this includes is a member.
    Clock before_fences_;
    Clock seen_by_fences_;
    std::unordered_map<LocationIndex, uint32_t> ranks_;
};

} // namespace

uint32_t rank_seen_through_seq_cst(AtomicHistory& history, ContextId context, bool is_seq_cst,
                                   LocationIndex location, RecordIndex oldest, uint64_t& steps) {
    if (!is_seq_cst && !history.has_fences()) {
        return 0;
    }

    // Each edge leads forward in the trace, but for those that reorderings have made.
    const std::span<const AtomicOperation> all = history.operations();
    const auto first = std::ranges::lower_bound(all, std::min(oldest, history.first_missed()), {},
                                                &AtomicOperation::record);
    Predecessors predecessors(history, history.clock_of(context), is_seq_cst);

    for (bool goes_on = true; goes_on;) {
        bool has_news = false;
        for (auto operation = all.end(); operation != first; ++steps) {
            has_news |= predecessors.visit(*--operation);
        }
        goes_on = has_news && history.first_missed() != no_record;
    }
    return predecessors.rank_at(location);
}

} // namespace baton
