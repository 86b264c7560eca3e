// Shrinks a failing plan in three ways, each when the one before it gains no more:
//
// 1. Removes switches and merges a context's turns, in halves, then quarters and so on, as in delta
//    debugging.
// 2. Moves switches later, which gains nothing by itself and may let turns merge.
// 3. Runs the plans that have fewer switches, the smallest first. Only this shows that the result
//    is a minimum, and it is feasible only once the others have done their work.

#include "search/minimiser.h"

#include "search/confirmation.h"
#include "search/planned_turns.h"
#include "search/strategy.h"
#include "support/text.h"

#include <algorithm>
#include <deque>
#include <fmt/core.h>
#include <set>
#include <utility>

namespace baton {
namespace {

/// A switch is moved by a half of its context's next turn, then a quarter, and so on to this part.
constexpr size_t finest_move = 64;

struct Cost {
    /// A schedule is saved as switches, so any plan of those is better than one of constraints.
    bool has_constraints = false;
    /// A failure that needs fewer of these happens on more processors.
    size_t reorderings = 0;
    size_t switches = 0;
    size_t preemptions = 0;

    auto operator<=>(const Cost&) const = default;
};

Cost cost_of(const Plan& plan, const Run& run) {
    const auto held_back = std::ranges::count(run.records, Reason::Hold, &Record::reason);
    const bool has_constraints =
        std::ranges::count(plan.actions, BATON_WAIT_BEFORE, &PlanAction::kind) > 0;
    return {has_constraints, reorderings_in(run).size(),
            choices_made(plan, run).size() + static_cast<size_t>(held_back),
            count_preemptions(run)};
}

struct Edit {
    enum class Kind : uint8_t {
        Remove,
        /// The context's next turn is brought forward to join the preempted one.
        MergeEarlier,
        /// The preempted turn is put off until the context's next.
        MergeLater,
        Move,
    };

    Kind kind;
    /// Among the actions for Remove, and else among the preemptions.
    size_t first = 0;
    /// How many of them. For Move, the part of the next turn: 4 is a quarter.
    size_t count = 0;
    Successors successors = Successors::LeaveOpen;
};

class Minimiser {
public:
    Minimiser(const Example& example, const CodeMap& code, bool smaller_plans_were_run)
        : title_(failure_of(example.run).title), is_thorough_(!smaller_plans_were_run),
          best_(example.plan), least_(cost_of(example.plan, example.run)) {
        adopt(example.plan, Trace(example.run, code));
        tried_.insert(example.plan);

        if (least_.has_constraints) {
            edits_.push_back({Edit::Kind::MergeLater, 0, 0, Successors::Choose});
        }
        if (is_thorough_ || least_.switches > 1) {
            queue_reductions();
        }
    }

    std::optional<Plan> next() {
        while (!search_ && (!edits_.empty() || start_next_pass())) {
            std::optional<Plan> plan = edited(edits_.front());
            if (plan && plan->actions.size() <= BATON_MAX_ACTIONS && tried_.insert(*plan).second) {
                return plan;
            }
            edits_.pop_front();
        }

        std::optional<Plan> plan = search_ ? search_->next() : std::nullopt;
        if (!plan || plan->actions.size() >= least_.switches) {
            return std::nullopt;
        }
        return plan;
    }

    /// An edit that worked stays first, since other turns have now come into its place.
    void observe(const Observation& seen) {
        const Run& run = seen.run();
        const Cost cost = cost_of(seen.plan(), run);
        const bool fails = run.failure && run.failure->title == title_ && run.losses.kept_control();
        const bool is_move = !search_ && edits_.front().kind == Edit::Kind::Move;

        if (fails && cost < least_) {
            best_ = seen.plan();
            least_ = cost;
            gained_ = true;
            has_moved_ = false;
            adopt(seen.plan(), seen.trace());
        } else if (fails && is_move && cost == least_) {
            adopt(seen.plan(), seen.trace());
        }

        if (search_) {
            search_->observe(seen);
        }
    }

    const Plan& best() const { return best_; }
    size_t switches() const { return least_.switches; }

private:
    void adopt(const Plan& plan, const Trace& trace) {
        const Run& run = trace.run();
        plan_ = {.first = plan.first, .order = plan.order, .actions = choices_made(plan, run)};
        records_ = run.records;
        turns_ = planned_turns_of(trace);
        has_main_thread_ = run.semantics.has_main_thread;
        thread_count_ = run.thread_count();

        preempted_.clear();
        for (size_t index = 0; index < turns_.size(); ++index) {
            if (is_preemption(turns_[index].reason) && turns_[index].last_point) {
                preempted_.push_back(index);
            }
        }
    }

    void queue_reductions() {
        const size_t all = std::max(plan_.actions.size(), preempted_.size());
        for (size_t count = all; count > 0; count = count == 3 ? 2 : count / 2) {
            // Which two neighbours go together decides which way the turns between them merge.
            const size_t stride = count == 2 ? 1 : count;
            for (size_t first = 0; first < all; first += stride) {
                edits_.push_back({Edit::Kind::Remove, first, count});
                for (const Successors successors : {Successors::LeaveOpen, Successors::Choose}) {
                    edits_.push_back({Edit::Kind::MergeEarlier, first, count, successors});
                    edits_.push_back({Edit::Kind::MergeLater, first, count, successors});
                }
            }
        }
    }

    void queue_moves() {
        for (size_t first = 0; first < preempted_.size(); ++first) {
            for (size_t part = 2; part <= finest_move; part *= 2) {
                edits_.push_back({Edit::Kind::Move, first, part});
            }
        }
    }

    /// Returns whether there are edits again.
    bool start_next_pass() {
        if (std::exchange(gained_, false)) {
            queue_reductions();
        } else if (is_thorough_ && least_.switches > 2 && !std::exchange(has_moved_, true)) {
            queue_moves();
            queue_reductions();
        } else if (is_thorough_ && least_.switches > 0) {
            search_ = make_bounded({.preemptions = static_cast<unsigned>(least_.switches - 1),
                                    .fewest_switches_first = true});
        }
        return !edits_.empty();
    }

    std::optional<Plan> edited(const Edit& edit) const {
        if (edit.kind == Edit::Kind::Remove) {
            return with_removal(edit);
        }
        if (edit.count > 0 && edit.first >= preempted_.size()) {
            return std::nullopt;
        }

        std::vector<PlannedTurn> turns = turns_;
        if (edit.kind == Edit::Kind::Move) {
            move_switch(turns, preempted_[edit.first], edit.count);
        } else {
            // From the last, so that the places of the others stay as they are.
            const size_t end = std::min(edit.first + edit.count, preempted_.size());
            for (size_t rank = end; rank-- > edit.first;) {
                merge(turns, preempted_[rank], edit.kind);
            }
        }
        Plan plan = plan_for(turns, plan_, edit.successors);
        return index_of(plan.first) < thread_count_ ? std::optional(std::move(plan)) : std::nullopt;
    }

    std::optional<Plan> with_removal(const Edit& edit) const {
        if (edit.first >= plan_.actions.size()) {
            return std::nullopt;
        }

        Plan plan = plan_;
        const size_t end = std::min(edit.first + edit.count, plan.actions.size());
        plan.actions.erase(plan.actions.begin() + static_cast<ptrdiff_t>(edit.first),
                           plan.actions.begin() + static_cast<ptrdiff_t>(end));
        return plan;
    }

    void merge(std::vector<PlannedTurn>& turns, size_t place, Edit::Kind kind) const {
        const auto turn = turns.begin() + static_cast<ptrdiff_t>(place);
        const auto next = std::ranges::find(turn + 1, turns.end(), turn->context, &Turn::context);

        // Where contexts start one another, only the first can begin.
        if (kind == Edit::Kind::MergeLater && (place > 0 || !has_main_thread_)) {
            turns.erase(turn);
        } else if (next == turns.end()) {
            turn->last_point.reset();
        } else {
            *turn = *next;
            turns.erase(next);
        }
    }

    void move_switch(std::vector<PlannedTurn>& turns, size_t place, size_t part) const {
        const auto turn = turns.begin() + static_cast<ptrdiff_t>(place);
        const auto next = std::ranges::find(turn + 1, turns.end(), turn->context, &Turn::context);
        if (next == turns.end()) {
            return;
        }

        std::vector<PointHash> points;
        for (RecordIndex index = next->begin; index < next->end; ++index) {
            if (records_[index].is_point() && !records_[index].ends_turn()) {
                points.push_back(records_[index].hash());
            }
        }
        if (points.size() > 1) {
            turn->last_point = points[std::max<size_t>(points.size() / part, 1)];
        }
    }

    std::string title_;
    bool is_thorough_;
    Plan best_;
    Cost least_;

    /// What edits start from: as good as the best, with switches that may have been moved since.
    Plan plan_;
    std::vector<Record> records_;
    std::vector<PlannedTurn> turns_;
    std::vector<size_t> preempted_;
    bool has_main_thread_ = false;
    size_t thread_count_ = 0;

    std::deque<Edit> edits_;
    std::set<Plan> tried_;
    bool gained_ = false;
    bool has_moved_ = false;
    std::unique_ptr<Strategy> search_;
};

} // namespace

Minimisation minimise(Target& target, Example& example, const MinimisationOptions& options,
                      Progress& progress) {
    const Stopwatch watch;
    Minimiser minimiser(example, target.code(), options.smaller_plans_were_run);
    Minimisation result = {.switches_before = minimiser.switches(),
                           .switches = minimiser.switches()};

    while (const std::optional<Plan> plan = minimiser.next()) {
        if (result.runs >= options.max_runs || watch.seconds() >= options.time_out) {
            result.cut_short = true;
            break;
        }

        minimiser.observe(Observation(target, *plan));
        ++result.runs;
        progress.status(fmt::format("Minimising: {}, down to {} of {} switches",
                                    counted(result.runs, "run"), minimiser.switches(),
                                    result.switches_before));
    }
    progress.clear();

    if (minimiser.best() == example.plan) {
        return result;
    }

    // The runs that passed on the way to it may have had a part in its failure.
    std::optional<Run> confirmed = fail_afresh(target, minimiser.best(), [&](const Run& run) {
        ++result.runs;
        return run.failure && run.failure->title == failure_of(example.run).title;
    });
    result.changed = confirmed.has_value();
    result.cut_short |= !result.changed;
    if (confirmed) {
        example = {minimiser.best(), std::move(*confirmed)};
        result.switches = minimiser.switches();
    }
    return result;
}

} // namespace baton
