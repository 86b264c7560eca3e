#pragma once

#include "model/reversible.h"
#include "search/dpor/backtrack_points.h"

#include <algorithm>

namespace baton {

/// A run as a strategy sees it. Each analysis is made when it is first asked for.
class Observation {
public:
    /// Both must outlive it. For a random run, `plan` is the directed one that repeats it.
    /// The order of the records in `conflicting`, which are sorted, matters whatever they touch.
    Observation(const Plan& plan, const Trace& trace, std::vector<RecordIndex> conflicting = {})
        : plan_(plan), trace_(trace), conflicting_(std::move(conflicting)) {}
    Observation(const Observation&) = delete;
    Observation& operator=(const Observation&) = delete;

    const Plan& plan() const { return plan_; }
    const Trace& trace() const { return trace_; }

    std::span<const RecordIndex> conflicting() const { return conflicting_; }

    const Events& events() const { return events_ ? *events_ : events_.emplace(trace_); }

    const Readiness& readiness() const {
        return readiness_ ? *readiness_ : readiness_.emplace(trace_);
    }

    const BacktrackPoints& backtracks() const {
        return backtracks_ ? *backtracks_
                           : backtracks_.emplace(plan_, trace_, readiness(), conflicting_);
    }

    const std::vector<Reversible>& reversible() const {
        return reversible_ ? *reversible_
                           : reversible_.emplace(
                                 find_reversible(trace_, events(), readiness(), conflicting_));
    }

    /// Whether two contexts touched the same memory, or one waited for an object.
    bool has_communication() const;

private:
    const Plan& plan_;
    const Trace& trace_;
    std::vector<RecordIndex> conflicting_;
    mutable std::optional<Events> events_;
    mutable std::optional<Readiness> readiness_;
    mutable std::optional<BacktrackPoints> backtracks_;
    mutable std::optional<std::vector<Reversible>> reversible_;
};

inline bool Observation::has_communication() const {
    return std::ranges::any_of(events().all(), &Event::contested) ||
           std::ranges::any_of(trace_.run().records, [](const Record& record) {
               return record.kind == BATON_CANCELLED ||
                      (record.kind == BATON_BLOCK && record.address != 0);
           });
}

} // namespace baton
