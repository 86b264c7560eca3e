#include "search/hazards.h"

#include "model/race_report.h"

#include <algorithm>

namespace baton {

void Hazards::add(const Trace& trace) {
    if (!trace.semantics().sees_every_wait) {
        return;
    }

    for (const DataRace& race : find_data_races(trace)) {
        const std::pair sites = std::minmax({trace[race.first].pc(), trace[race.second].pc()});
        if (races_.size() == most_listed || !racing_sites_.insert(sites).second) {
            continue;
        }

        Failure described = describe_race(trace.calls(), race);
        if (std::ranges::find(races_, described.title, &Race::title) == races_.end()) {
            races_.push_back({std::move(described.title), std::move(described.report),
                              describe_access(trace.calls(), race.first),
                              describe_access(trace.calls(), race.second)});
        }
    }

    for (const RecordIndex point : find_weak_communication(trace)) {
        if (weak_atomics_.size() < most_listed && weak_sites_.insert(trace[point].pc()).second) {
            weak_atomics_.insert(describe_access(trace.calls(), point));
        }
    }
}

} // namespace baton
