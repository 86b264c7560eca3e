#include "search/dpor/backtrack_points.h"

#include "runtime/core/hash.h"

#include <algorithm>

namespace baton {
namespace {

uint64_t identity_after(uint64_t identity, const PlanAction& action) {
    const uint64_t rest =
        uint64_t{action.kind} << 48 | static_cast<uint64_t>(action.context) << 32 | action.argument;
    return baton_mix(baton_mix(identity, static_cast<uint64_t>(action.point)), rest);
}

std::pair<ContextId, PointHash> place_of(const Record& point) {
    return {context_of(point), PointHash{point.point}};
}

bool gives_way(const Record& record) {
    return record.kind == BATON_HAND_OVER &&
           (record.size == BATON_REASON_SPIN || record.size == BATON_REASON_YIELD ||
            record.size == BATON_REASON_FAIRNESS);
}

bool conflicts(const Record& arrival, const Record& other) {
    const bool touches =
        is_point(other) || other.kind == BATON_ACQUIRED || other.kind == BATON_ORDER;
    const bool overlaps = arrival.address - other.address < std::max(other.size, 1U) ||
                          other.address - arrival.address < arrival.size;
    return touches && overlaps && (access_of(arrival) != BATON_READ || other.kind != BATON_READ);
}

} // namespace

Plan Branch::plan() const {
    Plan plan = {.first = first};
    if (action) {
        plan.actions.assign(base->actions.begin(), base->actions.begin() + kept);
        plan.actions.push_back(*action);
    }
    return plan;
}

Branch plain_branch(ContextId first) {
    return {.first = first, .identity = baton_mix(1, index_of(first))};
}

BacktrackPoints::BacktrackPoints(const Plan& plan, const Trace& trace, const Readiness& readiness,
                                 std::span<const RecordIndex> conflicting)
    : trace_(trace), readiness_(readiness), conflicting_(conflicting),
      done_(std::make_shared<Plan>()), turns_by_context_(trace.run().context_count) {
    find_actions(plan);
    find_turns();
    find_costs();
}

void BacktrackPoints::find_actions(const Plan& plan) {
    done_->first = plan.first;
    identities_.push_back(plain_branch(plan.first).identity);

    for (RecordIndex index = 0; !plan.actions.empty() && index < trace_.size(); ++index) {
        const Record& record = trace_[index];
        if (record.kind == BATON_ACTION && record.size == BATON_DONE &&
            record.value < plan.actions.size() && action_places_.size() < BATON_MAX_ACTIONS) {
            done_->actions.push_back(plan.actions[record.value]);
            action_places_.push_back(index);
            identities_.push_back(identity_after(identities_.back(), done_->actions.back()));
        }
    }
}

void BacktrackPoints::find_turns() {
    for (RecordIndex index = 0; index < trace_.size(); ++index) {
        if (index == 0 || trace_[index - 1].kind == BATON_HAND_OVER) {
            turns_by_context_[trace_[index].context].push_back(
                static_cast<uint32_t>(turns_.size()));
            turns_.push_back({context_of(trace_[index]), index, index});
        }
        turns_.back().end = index + 1;
    }

    for (size_t turn = 0; turn < turns_.size(); ++turn) {
        turns_[turn].entry = entry_of(turn);
    }
}

void BacktrackPoints::find_costs() {
    preemptions_.push_back(0);
    for (size_t number = 0; number < action_places_.size(); ++number) {
        const PlanAction& action = done_->actions[number];
        const RecordIndex place = action_places_[number];
        const bool rouses = place > 0 && trace_[place - 1].kind == BATON_WOKEN &&
                            trace_[place - 1].size >= BATON_BY_EAGER_TIME;
        const bool preempts =
            action.kind == BATON_SWITCH &&
            (rouses || fork_of(action, place).preempts || has_given_way(action.argument, place));
        preemptions_.push_back(static_cast<uint16_t>(preemptions_.back() + (preempts ? 1 : 0)));
    }
}

RecordIndex BacktrackPoints::first_stop(const Turn& turn) const {
    for (RecordIndex index = turn.begin; index < turn.end; ++index) {
        if (is_point(trace_[index]) && is_admissible(trace_[index]) &&
            !trace_.is_housekeeping(index)) {
            return index;
        }
    }
    return no_record;
}

/// Where a context stops at no point, the one that takes over is switched at its first instead.
/// That only says who goes on, and so is no preemption.
BacktrackPoints::Fork BacktrackPoints::fork_of(const PlanAction& action,
                                               RecordIndex its_record) const {
    const Turn& turn = turn_at(its_record);
    Fork fork = {its_record, std::pair(action.context, action.point), action.context, true};

    RecordIndex last = its_record;
    while (last > turn.begin && !is_point(trace_[last])) {
        --last;
    }

    if (ends_turn(trace_[last]) && PointHash{trace_[last].point} == action.point) {
        fork.stopped.reset();
        fork.preempts = false;
    } else if (turn.entry && turn.entry->stopped == turn.context && !turn.entry->preempts) {
        fork.preempts = first_stop(turn) < its_record;
    }
    return fork;
}

std::optional<BacktrackPoints::Fork> BacktrackPoints::entry_of(size_t turn) const {
    if (turn == 0) {
        return Fork{};
    }

    const RecordIndex hand_over = turns_[turn].begin - 1;
    const auto action = std::ranges::lower_bound(action_places_, hand_over - 1);
    if (action != action_places_.end() && *action == hand_over - 1) {
        return fork_of(done_->actions[static_cast<size_t>(action - action_places_.begin())],
                       *action);
    }

    for (RecordIndex index = hand_over; index-- > turns_[turn - 1].begin;) {
        if (ends_turn(trace_[index])) {
            return Fork{hand_over, place_of(trace_[index])};
        }
        if (is_point(trace_[index])) {
            break;
        }
    }

    const RecordIndex point = first_stop(turns_[turn]);
    if (point != no_record && !ends_turn(trace_[point])) {
        return Fork{turns_[turn].begin, place_of(trace_[point]), turns_[turn].context};
    }

    // The switch that ends this turn has to know that it is such a one.
    return Fork{turns_[turn].begin, std::nullopt, turns_[turn].context};
}

const BacktrackPoints::Turn& BacktrackPoints::turn_at(RecordIndex record) const {
    return *(std::ranges::upper_bound(turns_, record, {}, &Turn::begin) - 1);
}

RecordIndex BacktrackPoints::next_turn(size_t context, RecordIndex record) const {
    const std::vector<uint32_t>& own = turns_by_context_[context];
    const auto next = std::ranges::upper_bound(own, record, {},
                                               [&](uint32_t turn) { return turns_[turn].begin; });
    return next == own.end() ? no_record : turns_[*next].begin;
}

RecordIndex BacktrackPoints::stop_before(RecordIndex record) const {
    for (RecordIndex index = record; index != no_record; --index) {
        if (trace_[index].kind == BATON_HAND_OVER || ends_turn(trace_[index])) {
            break;
        }

        // Taking a lock is part of the call that asks for it.
        const bool is_inner = index != record && has_flag(trace_[index], BATON_INSIDE_LOCK);
        if (is_point(trace_[index]) && !is_inner && is_admissible(trace_[index]) &&
            !trace_.is_housekeeping(index)) {
            return index;
        }
    }
    return no_record;
}

BacktrackPoints::Fork BacktrackPoints::preemption_at(RecordIndex point) const {
    return {point, place_of(trace_[point]), context_of(trace_[point]), true};
}

/// Going back to one that spins or yields has to cost something, or there would be no end to it.
bool BacktrackPoints::has_given_way(size_t context, RecordIndex place) const {
    const std::vector<uint32_t>& own = turns_by_context_[context];
    const auto next =
        std::ranges::upper_bound(own, place, {}, [&](uint32_t turn) { return turns_[turn].end; });
    return next != own.begin() && gives_way(trace_[turns_[*(next - 1)].end - 1]);
}

Branch BacktrackPoints::branch_at(RecordIndex place, const PlanAction& action,
                                  bool preempts) const {
    const auto kept = static_cast<uint16_t>(std::ranges::lower_bound(action_places_, place) -
                                            action_places_.begin());
    return {.base = done_,
            .kept = kept,
            .action = action,
            .first = done_->first,
            .preemptions = static_cast<uint16_t>(preemptions_[kept] + (preempts ? 1 : 0)),
            .identity = identity_after(identities_[kept], action)};
}

std::optional<Branch> BacktrackPoints::switch_to(const Fork& fork, size_t context) const {
    const Readiness::State& state = state_at(fork);
    const ContextId to{static_cast<uint16_t>(context)};
    if (!state.admits(context) || fork.stopped == to) {
        return std::nullopt;
    }
    if (!fork.point) {
        return fork.place == 0 ? std::optional(plain_branch(to)) : std::nullopt;
    }

    const bool preempts =
        fork.preempts || state.rousable[context] || has_given_way(context, fork.place);
    return branch_at(
        fork.place,
        {BATON_SWITCH, fork.point->first, fork.point->second, static_cast<uint32_t>(context)},
        preempts);
}

Branch BacktrackPoints::pick(RecordIndex option) const {
    const Record& record = trace_[option];
    const Record& notify = trace_[trace_.previous_point(context_of(record), option)];
    return branch_at(option,
                     {BATON_PICK, context_of(record), PointHash{notify.point},
                      static_cast<uint32_t>(record.value)},
                     false);
}

std::vector<uint64_t> BacktrackPoints::identities_taken() const {
    std::vector<uint64_t> taken;
    for (const Turn& turn : turns_) {
        if (turn.entry && turn.entry->point && !turn.entry->stopped) {
            const auto& [context, point] = *turn.entry->point;
            const auto to = static_cast<uint32_t>(turn.context);
            taken.push_back(
                branch_at(turn.entry->place, {BATON_SWITCH, context, point, to}, false).identity);
        }
    }
    return taken;
}

const BacktrackPoints::Sleep* BacktrackPoints::sleep_at(const Fork& fork, size_t context) const {
    const std::vector<uint32_t>& own = turns_by_context_[context];
    const auto next = std::ranges::upper_bound(own, fork.place, {},
                                               [&](uint32_t turn) { return turns_[turn].end; });

    // One that cannot be stopped everywhere takes more than its next point in one step.
    if (next == own.begin() || *(next - 1) + 1 == turns_.size() || !trace_.is_all_admissible()) {
        return nullptr;
    }

    const uint32_t turn = *(next - 1);
    const auto [known, is_new] = sleeps_.try_emplace(turn);
    std::optional<Sleep>& sleep = known->second;
    const Turn& follower = turns_[turn + 1];
    const RecordIndex begin = follower.begin;

    // A timer or a time-out may be let in before a point for what follows that, such as a wake-up.
    if (is_new && follower.entry && follower.entry->preempts && begin >= 3 &&
        trace_[begin - 3].kind == BATON_ARRIVE && access_of(trace_[begin - 3]) <= BATON_UNLOCK &&
        trace_.kind_of(follower.context) != BATON_TIMER) {
        const RecordIndex end = next == own.end() ? trace_.size() : turns_[*next].begin;
        RecordIndex woken = begin;
        while (woken < end && !conflicts(trace_[begin - 3], trace_[woken]) &&
               !std::ranges::binary_search(conflicting_, woken)) {
            ++woken;
        }
        sleep = {begin - 3, woken};
    }
    return sleep ? &*sleep : nullptr;
}

bool BacktrackPoints::is_asleep(const Fork& fork, size_t context) const {
    const Sleep* sleep = sleep_at(fork, context);
    return sleep != nullptr && fork.place <= sleep->woken;
}

bool BacktrackPoints::stands_before_unlock(const Fork& fork, size_t context) const {
    const Sleep* sleep = sleep_at(fork, context);
    return sleep != nullptr && access_of(trace_[sleep->arrival]) == BATON_UNLOCK;
}

} // namespace baton
