// Deferred work runs last unless a plan says otherwise, and may exist only in some orders. So its
// plans grow out of runs, as in dynamic partial-order reduction: where a point comes before one
// that it conflicts with, the new plan keeps the run up to there, and then passes the baton to the
// other context, by way of those that have yet to queue it. A cancel counts as such a conflict.

#include "search/strategies/reversals.h"

#include "model/communication.h"
#include "search/strategy.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>

namespace baton {
namespace {

/// One to begin the work early, and one to stop it.
constexpr size_t most_preemptions = 2;

constexpr unsigned most_laps = 2;

struct QueuedPlan {
    Plan plan;
    /// The place of its own preemption among its actions.
    size_t action = 0;
    unsigned tries = 0;
};

/// A context armed a timer, slept, and cancelled the timer.
struct TimedSleep {
    ContextId sleeper;
    ContextId timer;
    /// Its hand-over, and the cancel.
    RecordIndex start;
    RecordIndex end;
};

std::vector<TimedSleep> find_timed_sleeps(const Trace& trace) {
    std::vector<TimedSleep> found;
    for (RecordIndex end = 0; end < trace.size(); ++end) {
        const Record& cancel = trace[end];
        if (cancel.kind != BATON_CANCELLED) {
            continue;
        }

        const ContextId timer = other_context_of(cancel);
        const RecordIndex armed = trace.queueing_of(timer);
        if (trace.kind_of(timer) != BATON_TIMER || trace[armed].context != cancel.context) {
            continue;
        }

        for (RecordIndex index = armed; index < end; ++index) {
            const Record& record = trace[index];
            if (record.context == cancel.context && record.kind == BATON_HAND_OVER &&
                record.size == BATON_REASON_SLEEP) {
                found.push_back({context_of(cancel), timer, index, end});
                break;
            }
        }
    }
    return found;
}

/// What one run says of its contexts and of its plan.
class Itinerary {
public:
    Itinerary(const Plan& plan, const Trace& trace)
        : plan_(plan), trace_(trace), ends_(trace.run().context_count, no_record),
          done_(action_records(plan, trace.run())) {
        std::set<uint8_t> spinners;
        for (RecordIndex index = 0; index < trace.size(); ++index) {
            const Record& record = trace[index];
            if (record.kind == BATON_END) {
                ends_[record.context] = index;
            } else if (record.kind == BATON_HAND_OVER && record.size == BATON_REASON_SWITCH) {
                preemptions_.push_back(index);
            } else if (record.kind == BATON_HAND_OVER && record.size == BATON_REASON_SPIN) {
                spinners.insert(record.context);
            }
        }

        std::map<std::tuple<uint8_t, uint64_t, uint64_t, uint64_t>, unsigned> laps;
        for (RecordIndex index = 0; index < trace.size() && !spinners.empty(); ++index) {
            const Record& record = trace[index];
            if (is_point(record) && spinners.contains(record.context) &&
                ++laps[{record.context, record.pc, record.address, record.value}] > most_laps) {
                later_laps_.insert(index);
            }
        }
    }

    /// Whether the point only repeats an earlier one of a loop that waits.
    bool is_in_later_lap(RecordIndex point) const { return later_laps_.contains(point); }

    size_t preemptions_before(RecordIndex point) const {
        return static_cast<size_t>(std::ranges::lower_bound(preemptions_, point) -
                                   preemptions_.begin());
    }

    /// The plan that runs `other` just before the point. Nothing if that cannot be.
    std::optional<QueuedPlan> reversal(RecordIndex point, ContextId other) const {
        const std::vector<ContextId> chain = chain_to(other, point);
        if (chain.front() == context_of(trace_[point]) || ends_[index_of(chain.front())] < point) {
            return std::nullopt;
        }

        QueuedPlan candidate = {.plan = {.first = plan_.first, .order = plan_.order}};
        std::vector<PlanAction>& actions = candidate.plan.actions;
        for (size_t index = 0; index < done_.size(); ++index) {
            if (done_[index] < point && trace_[done_[index]].size == BATON_DONE) {
                actions.push_back(plan_.actions[index]);
            }
        }

        candidate.action = actions.size();
        actions.push_back(switch_at(point, chain.front()));
        for (size_t link = 1; link < chain.size(); ++link) {
            if (const RecordIndex end = ends_[index_of(chain[link - 1])]; end != no_record) {
                actions.push_back(switch_at(end, chain[link]));
            }
        }
        return candidate;
    }

private:
    /// From a context that exists at the point, through those that each queues, to `last`.
    std::vector<ContextId> chain_to(ContextId last, RecordIndex point) const {
        std::vector<ContextId> chain = {last};
        for (RecordIndex queueing = trace_.queueing_of(last);
             queueing != no_record && queueing > point && chain.size() < ends_.size();
             queueing = trace_.queueing_of(chain.front())) {
            chain.insert(chain.begin(), context_of(trace_[queueing]));
        }
        return chain;
    }

    PlanAction switch_at(RecordIndex point, ContextId to) const {
        return {BATON_SWITCH, context_of(trace_[point]), PointHash{trace_[point].point},
                static_cast<uint32_t>(to)};
    }

    const Plan& plan_;
    const Trace& trace_;
    std::vector<RecordIndex> ends_;
    std::vector<RecordIndex> done_;
    std::vector<RecordIndex> preemptions_;
    std::set<RecordIndex> later_laps_;
};

class Reversals final : public Strategy {
public:
    explicit Reversals(std::unique_ptr<Strategy> threads) : threads_(std::move(threads)) {}

    std::optional<Plan> next() override {
        if (std::optional<Plan> plan = threads_->next()) {
            running_.emplace_back();
            return plan;
        }

        for (std::deque<QueuedPlan>& queue : queues_) {
            if (!queue.empty()) {
                Plan plan = queue.front().plan;
                running_.emplace_back(std::move(queue.front()));
                queue.pop_front();
                return plan;
            }
        }
        return std::nullopt;
    }

    void observe(const Observation& seen) override {
        const Trace& trace = seen.trace();
        std::optional<QueuedPlan> own = std::move(running_.front());
        running_.pop_front();

        if (!own) {
            threads_->observe(seen);
        } else if (action_records(own->plan, trace.run())[own->action] == no_record ||
                   !trace.run().losses.kept_control()) {
            retry(std::move(*own));
        }

        if (trace.has_deferred_work()) {
            has_deferred_work_ = true;
            add_candidates(seen.plan(), trace);
        }
    }

    Coverage coverage() const override {
        Coverage coverage = threads_->coverage();
        for (const std::deque<QueuedPlan>& queue : queues_) {
            coverage.remaining += queue.size();
        }

        coverage.unreached += unreached_;
        coverage.complete &= coverage.remaining == 0 && running_.empty() && unreached_ == 0;
        if (has_deferred_work_) {
            coverage.bound.kind = Bound::Kind::AbaAndDeferredWork;
        }
        return coverage;
    }

private:
    void retry(QueuedPlan candidate) {
        if (++candidate.tries < most_tries) {
            queues_.back().push_back(std::move(candidate));
        } else {
            ++unreached_;
        }
    }

    void add_candidates(const Plan& plan, const Trace& trace) {
        const Itinerary itinerary(plan, trace);

        for (RecordIndex index = 0; index < trace.size(); ++index) {
            const RecordIndex call = trace[index].kind == BATON_CANCELLED
                                         ? trace.previous_point(context_of(trace[index]), index)
                                         : no_record;
            if (call != no_record) {
                add(itinerary, trace, call, other_context_of(trace[index]));
            }
        }

        // A time-out can come before the work that ran during its sleep, or before any conflict.
        const std::vector<TimedSleep> sleeps = find_timed_sleeps(trace);
        for (const TimedSleep& sleep : sleeps) {
            for (RecordIndex index = sleep.start; index < sleep.end; ++index) {
                if (trace[index].kind == BATON_BEGIN) {
                    add(itinerary, trace, index, sleep.timer);
                }
            }
        }

        for (const CommunicationPoint& point : find_communication(trace)) {
            for (const TimedSleep& sleep : sleeps) {
                if (point.partners[index_of(sleep.sleeper)] && point.point > sleep.start &&
                    point.point < sleep.end && point.protection != Protection::CommonLock) {
                    add(itinerary, trace, point.point, sleep.timer);
                }
            }

            const bool is_deferred = trace.kind_of(context_of(trace[point.point])) != BATON_THREAD;
            const size_t first = is_deferred ? 0 : trace.run().thread_count();

            // The other could get only as far as the lock, whose own point is tried too.
            for (size_t other = first;
                 point.protection != Protection::CommonLock && other < trace.run().context_count;
                 ++other) {
                if (point.partners[other]) {
                    add(itinerary, trace, point.point, ContextId{static_cast<uint16_t>(other)});
                }
            }
        }
    }

    /// A second preemption goes only where there has been none, or their number would be squared.
    void add(const Itinerary& itinerary, const Trace& trace, RecordIndex point, ContextId other) {
        const size_t before = itinerary.preemptions_before(point);
        const std::tuple place(PointHash{trace[point].point}, other,
                               trace.queueing_of(other) < point);
        if (before >= most_preemptions || itinerary.is_in_later_lap(point) ||
            (before > 0 && places_.contains(place))) {
            return;
        }

        std::optional<QueuedPlan> candidate = itinerary.reversal(point, other);
        if (candidate && plans_.insert(candidate->plan).second) {
            places_.insert(place);
            queues_.at(before).push_back(std::move(*candidate));
        }
    }

    std::unique_ptr<Strategy> threads_;
    /// By the number of preemptions before the new one.
    std::array<std::deque<QueuedPlan>, most_preemptions> queues_;
    std::set<Plan> plans_;
    /// A point, the context that was to go before it, and whether that had been queued by then.
    std::set<std::tuple<PointHash, ContextId, bool>> places_;

    /// Nothing for a plan of the threads' search.
    std::deque<std::optional<QueuedPlan>> running_;
    bool has_deferred_work_ = false;
    uint64_t unreached_ = 0;
};

} // namespace

std::unique_ptr<Strategy> with_reversals(std::unique_ptr<Strategy> threads) {
    return std::make_unique<Reversals>(std::move(threads));
}

} // namespace baton
