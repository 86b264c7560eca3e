#include "model/turns.h"

#include <algorithm>
#include <utility>

namespace baton {

Turns::Turns(const Run& run) : numbers_by_context_(run.context_count) {
    // A context that goes to sleep lets time pass, and so may be woken before its own hand-over.
    RecordIndex own_waking = no_record;

    for (RecordIndex index = 0; index < run.records.size(); ++index) {
        const Record& record = run.records[index];
        if (record.is(RecordKind::HandOver) || index + 1 == run.records.size()) {
            const RecordIndex begin = turns_.empty() ? 0 : turns_.back().end;
            numbers_by_context_[index_of(record.context())].push_back(
                static_cast<uint32_t>(turns_.size()));
            turns_.push_back({record.context(), begin, index + 1, record.reason(),
                              std::exchange(own_waking, no_record)});
        } else if (record.is_point()) {
            own_waking = no_record;
        } else if (record.is(RecordKind::Woken) && record.other() == record.context()) {
            own_waking = index;
        } else if (record.is(RecordKind::Woken)) {
            if (const Turn* stop = latest_of(record.other(), index)) {
                turns_[number_of(*stop)].woken = index;
            }
        }
    }
}

size_t Turns::count(Reason reason) const {
    return static_cast<size_t>(std::ranges::count(turns_, reason, &Turn::reason));
}

const Turn& Turns::at(RecordIndex record) const {
    return *(std::ranges::upper_bound(turns_, record, {}, &Turn::begin) - 1);
}

size_t Turns::count_up_to(ContextId context, RecordIndex record) const {
    if (index_of(context) >= numbers_by_context_.size()) {
        return 0;
    }

    const std::vector<uint32_t>& own = numbers_by_context_[index_of(context)];
    const auto next = std::ranges::upper_bound(own, record, {},
                                               [&](uint32_t turn) { return turns_[turn].begin; });
    return static_cast<size_t>(next - own.begin());
}

const Turn* Turns::next_of(ContextId context, RecordIndex record) const {
    const std::vector<uint32_t>& own = numbers_by_context_[index_of(context)];
    const size_t before = count_up_to(context, record);
    return before == own.size() ? nullptr : &turns_[own[before]];
}

const Turn* Turns::latest_of(ContextId context, RecordIndex record) const {
    const size_t before = count_up_to(context, record);
    return before == 0 ? nullptr : &turns_[numbers_by_context_[index_of(context)][before - 1]];
}

const Turn* Turns::last_stop_of(ContextId context, RecordIndex record) const {
    const Turn* turn = latest_of(context, record);
    if (turn == nullptr || (turn->end <= record && turn->reason != Reason::None)) {
        return turn;
    }
    return turn->begin == 0 ? nullptr : latest_of(context, turn->begin - 1);
}

bool Turns::is_held_back(ContextId context, RecordIndex record) const {
    const Turn* turn = record == 0 ? nullptr : latest_of(context, record - 1);
    return turn != nullptr && turn->end <= record && turn->reason == Reason::Hold;
}

bool Turns::blocks_after(RecordIndex action) const {
    const size_t next = number_of(at(action)) + 1;
    return next < turns_.size() && is_blocking(turns_[next].reason);
}

} // namespace baton
