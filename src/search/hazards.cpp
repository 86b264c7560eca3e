#include "search/hazards.h"

#include "model/race_report.h"
#include "model/weak_memory/reorderings.h"

#include <algorithm>

namespace baton {

void Hazards::add(const Plan& plan, const Trace& trace, const RaceFilter& filter) {
    const Run& run = trace.run();
    const bool is_witnessed = !trace.semantics().sees_every_wait;
    FoundRaces found = filter.ignores_all ? FoundRaces() : find_data_races(trace);
    missing_files.merge(found.missing_files);

    // Happens-before shows a race in any order, so there no run is better than another.
    const Rank rank =
        is_witnessed && !found.races.empty()
            ? Rank(run.failure && run.failure->kind != data_race_kind, count_preemptions(run))
            : Rank();
    for (const DataRace& race : found.races) {
        const InstructionPair instructions = instructions_of(trace, race);
        const auto known = racing_instructions_.find(instructions);
        if ((known == racing_instructions_.end() || rank < known->second) &&
            filter.admits(trace, race)) {
            racing_instructions_[instructions] = rank;
            add_race(plan, trace, race, rank);
        }
    }

    if (!trace.semantics().sees_every_wait) {
        return;
    }

    const std::vector<RecordIndex> weak = find_weak_communication(trace);
    has_sequential_atomics_ |= !weak.empty() && !allows_reordering(trace);
    for (const RecordIndex point : weak) {
        if (weak_atomics_.size() < most_listed && weak_sites_.insert(trace[point].pc()).second) {
            weak_atomics_.insert(describe_access(trace.calls(), point));
        }
    }
}

void Hazards::add_race(const Plan& plan, const Trace& trace, const DataRace& race, Rank rank) {
    if (races_.size() == most_listed) {
        return;
    }

    const Failure described = describe_race(trace.calls(), race);
    const auto place = static_cast<size_t>(
        std::ranges::find(races_, described.title, &Race::title) - races_.begin());
    if (place == races_.size()) {
        races_.emplace_back();
        ranks_.emplace_back();
    } else if (rank >= ranks_[place]) {
        return;
    }

    ranks_[place] = rank;
    races_[place] = {described.title, described.report, describe_access(trace.calls(), race.first),
                     describe_access(trace.calls(), race.second)};
    if (!trace.semantics().sees_every_wait) {
        Example example = {plan, trace.run()};
        if (const bool failed_otherwise = rank.first; !failed_otherwise) {
            example.run.failure = described;
        }
        races_[place].example = std::make_shared<const Example>(std::move(example));
    }
}

bool Hazards::has_shown(const InstructionPair& instructions, size_t preemptions) const {
    const auto known = racing_instructions_.find(instructions);
    return known != racing_instructions_.end() && known->second.second <= preemptions;
}

} // namespace baton
