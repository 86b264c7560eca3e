#include "search/race_probes.h"

#include "model/watchpoints.h"
#include "search/strategy.h"

#include <algorithm>

namespace baton {

std::optional<Branch> branch_before(const Observation& seen, const DataRace& pair) {
    const BacktrackPoints& backtracks = seen.backtracks();
    if (!seen.trace()[pair.first].is_admissible()) {
        return std::nullopt;
    }

    std::optional<Branch> branch = backtracks.switch_to(backtracks.preemption_at(pair.first),
                                                        seen.trace()[pair.second].context());
    return branch && branch->switches() <= BATON_MAX_ACTIONS ? branch : std::nullopt;
}

void RaceProbes::add(const Observation& seen, const RaceFilter& filter, Hazards& hazards) {
    const Trace& trace = seen.trace();
    if (filter.ignores_all || most_preemptions_ == 0U || !seen.run().losses.kept_control()) {
        return;
    }

    if (!trace.semantics().sees_every_wait) {
        add_for_kernel(seen, filter, hazards);
    } else if (!shows_all_order(trace)) {
        add_for_program(seen, filter);
    }
}

void RaceProbes::add_for_program(const Observation& seen, const RaceFilter& filter) {
    const Trace& trace = seen.trace();
    for (const DataRace& pair : find_unordered_accesses(trace)) {
        const std::pair sites = {trace.site_of(pair.first), trace.site_of(pair.second)};
        unsigned& cheapest = cheapest_.try_emplace(sites, UINT_MAX).first->second;
        const std::optional<Branch> branch = cheapest <= 1 ? std::nullopt : branch_for(seen, pair);
        if (branch && branch->preemptions < cheapest) {
            cheapest = filter.admits(trace, pair) ? branch->preemptions : 0;
            if (cheapest > 0) {
                enqueue(trace, pair, *branch);
            }
        }
    }
}

void RaceProbes::enqueue(const Trace& trace, const DataRace& pair, const Branch& branch) {
    if (tries_[{trace[pair.first].pc(), trace[pair.second].pc(), branch.preemptions}]++ <
        most_tries) {
        const Probe probe = {branch, instructions_of(trace, pair), is_urgent_(trace, pair)};
        const auto order = [](const Probe& one) {
            return std::pair(!one.is_urgent, one.branch.preemptions);
        };
        waiting_.insert(std::ranges::upper_bound(waiting_, order(probe), {}, order), probe);
    }
}

void RaceProbes::add_for_kernel(const Observation& seen, const RaceFilter& filter,
                                Hazards& hazards) {
    const Trace& trace = seen.trace();
    WatchpointRules rules(trace);
    for (const Reversible& conflict : seen.reversible()) {
        const DataRace pair = {conflict.earlier, conflict.later};
        if (conflict.kind != Reversible::Kind::Conflict || !trace[pair.first].is_access() ||
            !trace[pair.second].is_access() ||
            !trace[pair.first].overlaps(trace[pair.second].address(), trace[pair.second].size())) {
            continue;
        }

        // Nearly every pair of a run has been in earlier runs, and ends here.
        const std::pair sites = {trace.site_of(pair.first), trace.site_of(pair.second)};
        unsigned& cheapest = cheapest_.try_emplace(sites, UINT_MAX).first->second;
        const std::optional<Branch> branch = cheapest <= 1 ? std::nullopt : branch_for(seen, pair);
        if (!branch || branch->preemptions >= cheapest) {
            continue;
        }

        // Another run may have the same sites with other values.
        const WatchpointRules::Verdict verdict = rules.judge(pair);
        if (verdict == WatchpointRules::Verdict::SameValue) {
            continue;
        }
        if (verdict == WatchpointRules::Verdict::Allowed || !filter.admits(trace, pair)) {
            cheapest = 0;
            continue;
        }

        cheapest = branch->preemptions;
        enqueue(trace, pair, *branch);
    }

    hazards.missing_files.insert(rules.missing_files().begin(), rules.missing_files().end());
}

std::optional<Branch> RaceProbes::branch_for(const Observation& seen, const DataRace& pair) {
    const std::optional<Branch> branch = branch_before(seen, pair);
    const bool is_allowed = branch && branch->preemptions <= most_preemptions_.value_or(UINT_MAX) &&
                            focus_.has(seen.trace(), pair.first);
    return is_allowed ? branch : std::nullopt;
}

std::optional<Plan> RaceProbes::take(const Hazards& hazards) {
    while (!waiting_.empty() && taken_ < most_probes) {
        const Probe probe = std::move(waiting_.front());
        waiting_.pop_front();
        if (!hazards.has_shown(probe.instructions, probe.branch.preemptions)) {
            ++taken_;
            return probe.branch.plan();
        }
    }
    return std::nullopt;
}

size_t RaceProbes::count_left(const Hazards& hazards) const {
    std::set<InstructionPair> left;
    for (const Probe& probe : waiting_) {
        if (!hazards.has_shown(probe.instructions, SIZE_MAX)) {
            left.insert(probe.instructions);
        }
    }
    return left.size();
}

} // namespace baton
