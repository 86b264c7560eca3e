#include "model/decisions.h"

#include <algorithm>
#include <utility>

namespace baton {
namespace {

/// A decision that follows its point has no Arrive yet.
void add_arrival(std::vector<Record>& records, const Record& decision) {
    const auto is_own_point = [&](const Record& record) {
        return record.context() == decision.context() &&
               (record.is_point() || record.is(RecordKind::Arrive));
    };
    const auto latest = std::find_if(records.rbegin(), records.rend(), is_own_point);
    if (latest == records.rend() || latest->is(RecordKind::Arrive)) {
        return;
    }

    const auto earlier = std::find_if(latest + 1, records.rend(), is_own_point);
    if (earlier == records.rend() || earlier->hash() != decision.hash()) {
        baton_record arrival = latest->raw();
        arrival.value = std::exchange(arrival.kind, BATON_ARRIVE);
        records.insert(latest.base() - 1, arrival);
    }
}

} // namespace

std::vector<Decision> turn_decisions_into_actions(Run& run) {
    std::vector<Decision> decisions;
    std::vector<Record> records;
    records.reserve(run.records.size());

    for (const Record& record : run.records) {
        if (!record.is(RecordKind::Decision)) {
            records.push_back(record);
        } else if (decisions.size() < BATON_MAX_ACTIONS) {
            add_arrival(records, record);
            records.emplace_back(baton_record{.kind = BATON_ACTION,
                                              .context = record.raw().context,
                                              .size = BATON_DONE,
                                              .value = decisions.size()});
            decisions.push_back(
                {record.context(), record.hash(), record.other(), record.raw().size == BATON_PICK});
        }
    }

    run.records = std::move(records);
    return decisions;
}

} // namespace baton
