// A-B-A orders, the idea of MAccConc's automatic tester: A runs up to a communication point, B runs
// for as long as it can, and A goes on. It departs from that in two ways. Every context gets to be
// A. And every run is searched for communication points, since B may take another path when it
// interrupts A than when it follows it. Once no run adds any, preempting A anywhere else is the
// same as preempting it at its next communication point, which makes the search complete.
//
// Deferred work runs last unless a plan says otherwise, and may exist only in some orders. So its
// conflicts in these runs are left to the systematic search, which goes on after them.

#include "model/communication.h"
#include "search/dpor/systematic.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

namespace baton {
namespace {

/// One to begin deferred work early, and one to stop it.
constexpr unsigned preemptions_for_work = 2;

/// A run without preemptions in which `outer` goes first and `inner` second, and what it showed.
struct Pairing {
    ContextId outer;
    ContextId inner;
    /// With more than two contexts: all the others run inside too, and not after the outer one.
    bool all_inside = false;

    /// The points in that run at which the other of the two could take the baton and
    /// that have no plan yet.
    std::set<std::pair<ContextId, PointHash>> open_points;

    Plan serial_plan(size_t context_count) const {
        Plan plan = {.first = outer, .order = {outer, inner}};
        for (size_t index = 0; index < context_count; ++index) {
            if (context_at(index) != outer && context_at(index) != inner) {
                plan.order.push_back(context_at(index));
            }
        }
        if (all_inside) {
            std::rotate(plan.order.begin(), plan.order.begin() + 1, plan.order.end());
        }
        return plan;
    }
};

struct Candidate {
    size_t pairing;
    Plan plan;
    unsigned tries = 0;
};

class AbaOfThreads final : public Strategy {
public:
    explicit AbaOfThreads(unsigned preemptions) : preemptions_(preemptions) {
        // The first run is also what tells how many contexts there are.
        pairings_.push_back({context_at(0), context_at(1)});
        queue_.push_back({0, pairings_[0].serial_plan(2)});
    }

    std::optional<Plan> next() override {
        if (queue_.empty()) {
            return std::nullopt;
        }

        running_.push_back(std::move(queue_.front()));
        queue_.pop_front();
        return running_.back().plan;
    }

    void observe(const Observation& seen) override {
        const Trace& trace = seen.trace();
        Candidate done = std::move(running_.front());
        running_.pop_front();

        if (context_count_ == 0) {
            add_pairings(trace.run().thread_count());
            has_main_thread_ = trace.semantics().has_main_thread;
        }
        if (!was_reached(done.plan, trace.run())) {
            retry(done);
        }

        was_cut_into_ |= trace.turns().count(Reason::Fairness) > 0;

        Pairing& pairing = pairings_[done.pairing];
        if (done.plan.actions.empty()) {
            note_open_points(pairing, trace);
        }
        add_candidates(done.pairing, trace);
    }

    Coverage coverage() const override {
        const Bound::Kind kind = preemptions_ == 0 ? Bound::Kind::Pairs
                                 : context_count_ > 2 || has_main_thread_ || was_cut_into_
                                     ? Bound::Kind::Aba
                                     : Bound::Kind::OnePreemption;
        return {.bound = {.kind = kind},
                .complete =
                    queue_.empty() && running_.empty() && unreached_ == 0 && preemptions_ <= 1,
                .unreached = unreached_,
                .remaining = queue_.size() + running_.size(),
                .most_preemptions = preemptions_ > 1 ? std::optional(1U) : std::nullopt,
                .communicated = communicated_};
    }

private:
    void add_pairings(size_t context_count) {
        context_count_ = context_count;
        for (size_t outer = 0; outer < context_count; ++outer) {
            for (size_t inner = 0; inner < context_count; ++inner) {
                if (inner != outer && (outer != 0 || inner != 1)) {
                    add_pairing({context_at(outer), context_at(inner)});
                }
            }
        }
        for (size_t outer = 0; context_count > 2 && outer < context_count; ++outer) {
            add_pairing({context_at(outer), context_at(outer == 0 ? 1 : 0), true});
        }
    }

    void add_pairing(const Pairing& pairing) {
        queue_.push_back({pairings_.size(), pairing.serial_plan(context_count_)});
        pairings_.push_back(pairing);
    }

    static bool was_reached(const Plan& plan, const Run& run) {
        const std::vector<RecordIndex> reached = action_records(plan, run);
        return run.losses.kept_control() && std::ranges::count(reached, no_record) == 0;
    }

    void retry(Candidate candidate) {
        if (++candidate.tries < most_tries) {
            queue_.push_back(std::move(candidate));
        } else {
            ++unreached_;
        }
    }

    /// A switch to a context that has finished would do nothing.
    static void note_open_points(Pairing& pairing, const Trace& trace) {
        for (RecordIndex index = 0; index < trace.size(); ++index) {
            const ContextId context = trace[index].context();
            if (context != pairing.outer && (context != pairing.inner || pairing.all_inside)) {
                continue;
            }

            if (trace[index].is(RecordKind::Finish)) {
                return;
            }
            if (trace[index].is_point()) {
                pairing.open_points.emplace(context, trace[index].hash());
            }
        }
    }

    void add_candidates(size_t index, const Trace& trace) {
        const std::span<const CommunicationPoint> points = trace.communication();
        Pairing& pairing = pairings_[index];
        communicated_ |= !points.empty();

        for (const CommunicationPoint& point : points) {
            const Record& record = trace[point.point];
            const ContextId context = record.context();
            const ContextId other = context == pairing.outer ? pairing.inner : pairing.outer;

            if (preemptions_ == 0 || (!pairing.all_inside && !point.partners[index_of(other)])) {
                continue;
            }
            add_switch(index, record, other);

            // Before the unlock the other gets only as far as the lock, and after it to its end.
            if (const Record* unlock = unlock_of(trace, point.point)) {
                add_switch(index, *unlock, other);
            }
        }
    }

    void add_switch(size_t index, const Record& point, ContextId to) {
        Pairing& pairing = pairings_[index];
        if (pairing.open_points.erase({point.context(), point.hash()}) == 0) {
            return;
        }

        Plan plan = pairing.serial_plan(context_count_);
        plan.actions.push_back(switch_at(point, to));
        queue_.push_back({index, std::move(plan)});
    }

    /// Null if the point is no lock call, or its context never releases the lock.
    static const Record* unlock_of(const Trace& trace, RecordIndex point) {
        const Record& lock = trace[point];
        for (RecordIndex index = point; lock.is(RecordKind::Lock) && index < trace.size();
             ++index) {
            const Record& record = trace[index];
            if (record.is(RecordKind::Unlock) && record.context() == lock.context() &&
                record.address() == lock.address()) {
                return &record;
            }
        }
        return nullptr;
    }

    unsigned preemptions_;
    size_t context_count_ = 0;
    std::vector<Pairing> pairings_;
    std::deque<Candidate> queue_;
    std::deque<Candidate> running_;
    uint64_t unreached_ = 0;
    bool communicated_ = false;
    bool has_main_thread_ = false;
    /// Whether a thread has had to give way for running too long, which no plan asked for.
    bool was_cut_into_ = false;
};

class Aba final : public Strategy {
public:
    explicit Aba(unsigned preemptions) : threads_(preemptions) {
        // The threads' search makes that run.
        work_.frontier().claim(plain_branch());
        work_.frontier().finish(plain_branch());
    }

    std::optional<Plan> next() override {
        if (std::optional<Plan> plan = threads_.next()) {
            running_.emplace_back();
            return plan;
        }

        while (const std::optional<Branch> branch = work_.frontier().take()) {
            // A second preemption goes only where there has been none, or they would be squared.
            if (is_first_with_its_switch(*branch) || branch->preemptions < preemptions_for_work) {
                running_.push_back(branch);
                return branch->plan();
            }
            work_.frontier().finish(*branch);
        }
        return std::nullopt;
    }

    void observe(const Observation& seen) override {
        const std::optional<Branch> branch = std::move(running_.front());
        running_.pop_front();
        if (branch) {
            work_.observe(*branch, seen);
            return;
        }

        threads_.observe(seen);
        if (seen.trace().has_deferred_work()) {
            has_deferred_work_ = true;
            work_.branch_from(seen);
        }
    }

    Coverage coverage() const override {
        Coverage coverage = threads_.coverage();
        if (has_deferred_work_) {
            const Coverage of_work = work_.coverage();
            coverage.bound.kind = Bound::Kind::AbaAndDeferredWork;
            coverage.complete &= of_work.complete;
            coverage.remaining += of_work.remaining;
            coverage.unreached += of_work.unreached;
        }
        return coverage;
    }

private:
    /// That stays true when the branch comes back, because its run did not reach the point.
    bool is_first_with_its_switch(const Branch& branch) {
        return !branch.action ||
               first_branches_.try_emplace(*branch.action, branch.identity).first->second ==
                   branch.identity;
    }

    AbaOfThreads threads_;
    Systematic work_{{.required = preemptions_for_work}, {}, Races::OfDeferredWork};
    std::map<PlanAction, uint64_t> first_branches_;
    /// Nothing for a plan of the threads' search.
    std::deque<std::optional<Branch>> running_;
    bool has_deferred_work_ = false;
};

} // namespace

std::unique_ptr<Strategy> make_aba(const StrategyOptions& options) {
    if (options.preemptions == 0) {
        return std::make_unique<AbaOfThreads>(0);
    }
    return std::make_unique<Aba>(options.preemptions.value_or(1));
}

} // namespace baton
